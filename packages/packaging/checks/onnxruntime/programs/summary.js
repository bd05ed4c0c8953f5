/** A result's strings and its numbers, each in their order. */
export function summarize(result) {
  const leavesOf = (value) =>
    typeof value === "object" ? Object.values(value.tolist?.() ?? value).flatMap(leavesOf) : [value];
  const leaves = leavesOf(result);
  const [words, numbers] = ["string", "number"].map((type) => leaves.filter((leaf) => typeof leaf === type));
  return { words, numbers };
}

/** The loudness of each 50 ms. The samples themselves follow a phase that any rounding shifts. */
export function summarizeSpeech({ audio, sampling_rate }) {
  const step = sampling_rate / 20;
  const loudnessAt = (_, i) => Math.hypot(...audio.subarray(i * step, (i + 1) * step));
  const numbers = Array.from({ length: Math.floor(audio.length / step) }, loudnessAt);
  return { words: [`${audio.length} samples`], numbers };
}
