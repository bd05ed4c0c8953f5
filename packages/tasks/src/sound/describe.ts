import { brief } from "../image/describe.ts";
import type { SoundPreparation } from "./sound-inputs.ts";

/** What is done to a sound before it is cut up, in words: `3 s at 44100 Hz, resampled to 16000 Hz (as asked), mixed to mono`. */
export function describeSound(preparation: SoundPreparation): string {
  const { sound, sampleRate, sampleRateFrom, channels, duration, windowDuration } = preparation;
  const source = sampleRateFrom === "options" ? "as asked" : "from the metadata";
  const steps = [
    `${brief(duration)} s at ${sound.sampleRate} Hz`,
    sampleRate !== sound.sampleRate && `resampled to ${sampleRate} Hz (${source})`,
    channels === 1 && sound.channels > 1 && "mixed to mono",
    duration < windowDuration && `padded with silence to ${brief(windowDuration)} s`,
  ];
  return steps.filter(Boolean).join(", ");
}
