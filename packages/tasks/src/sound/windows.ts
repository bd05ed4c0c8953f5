import type { SoundReader } from "./sources.ts";

/** How sound is cut up, in samples of one channel. */
export interface Windowing {
  readonly length: number;
  readonly step: number;
  readonly last: "shift" | "pad";
}

/** How many windows it takes to reach the end of `total` samples. None starts after them. */
export function countWindows(total: number, { length, step }: Windowing): number {
  return Math.min(Math.ceil(Math.max(total - length, 0) / step) + 1, Math.ceil(total / step));
}

/** Each window's first sample and its channels, in which silence follows the sound. An overlap is read only once. */
export async function* windowsOf(sound: SoundReader, windowing: Windowing): AsyncGenerator<[number, Float32Array[]]> {
  const { length, step, last } = windowing;
  const channels = Array.from({ length: sound.channels }, () => new Float32Array(length));
  const latest = last === "shift" ? Math.max(sound.length - length, 0) : Infinity;
  let [heldStart, heldEnd] = [0, 0];
  for (let i = 0; i < countWindows(sound.length, windowing); i++) {
    const start = Math.min(i * step, latest);
    const [from, end] = [Math.max(start, heldEnd), Math.min(start + length, sound.length)];
    const fresh = await sound.read(from, end);
    for (const [c, channel] of channels.entries()) {
      channel.copyWithin(0, start - heldStart).fill(0, end - start);
      channel.set(fresh[c], from - start);
    }
    [heldStart, heldEnd] = [start, end];
    yield [start, channels];
  }
}
