import type { SoundReader } from "./sources.ts";

/** The zero crossings of the filter on each side of a sample. */
const LOBES = 16;
/** How finely the filter is tabulated between two crossings. */
const PHASES = 512;
/** The filter cuts off a little under half the lower rate, since its edge is not sharp. */
const BANDWIDTH = 0.95;

function sinc(x: number): number {
  return x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x);
}

/** Sound at another sample rate, through a Lanczos filter, which removes what the new rate cannot hold. */
export function resample(sound: SoundReader, to: number): SoundReader {
  const from = sound.sampleRate;
  if (from === to) return sound;
  const filter = Float32Array.from(
    { length: LOBES * PHASES + 1 },
    (_, i) => sinc(i / PHASES) * sinc(i / PHASES / LOBES),
  );
  const cutoff = BANDWIDTH * Math.min(to / from, 1);
  const reach = LOBES / cutoff;
  const centerOf = (i: number): number => (i * from) / to;
  const read: SoundReader["read"] = async (start, end) => {
    const first = Math.max(Math.ceil(centerOf(start) - reach), 0);
    const last = Math.min(Math.floor(centerOf(end - 1) + reach), sound.length - 1);
    return (await sound.read(first, last + 1)).map((samples) =>
      new Float32Array(end - start).map((_, i) => {
        const center = centerOf(start + i);
        const stop = Math.min(center + reach, last);
        let sum = 0;
        for (let at = Math.max(Math.ceil(center - reach), 0); at <= stop; at++) {
          sum += samples[at - first] * filter[Math.round(Math.abs(at - center) * cutoff * PHASES)];
        }
        return sum * cutoff;
      }),
    );
  };
  return { sampleRate: to, channels: sound.channels, length: Math.ceil((sound.length * to) / from), read };
}
