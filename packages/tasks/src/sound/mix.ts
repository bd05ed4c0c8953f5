import { KernletError } from "@kernlet/tensor-types";
import type { SoundReader } from "./sources.ts";

/** Sound for a model of `count` channels. One channel is the mean of all, and one channel serves for any number. */
export function mix(sound: SoundReader, count: number): SoundReader {
  if (sound.channels === 1 || sound.channels === count) return sound;
  if (count > 1) {
    throw new KernletError("InvalidShape", `the model takes ${count} channels, and the sound has ${sound.channels}`);
  }
  const read: SoundReader["read"] = async (start, end) => {
    const channels = await sound.read(start, end);
    return [channels[0].map((_, i) => channels.reduce((sum, channel) => sum + channel[i], 0) / channels.length)];
  };
  return { ...sound, channels: 1, read };
}
