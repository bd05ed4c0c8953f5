import type { Tensor } from "@kernlet/tensor-types";
import { describeSound, soundInputs } from "kernlet";
import { formatNumber } from "../terminal/text.ts";
import type { Reader } from "./reader.ts";
import { openWav } from "./wav.ts";

/** Reads a WAV file as samples at the model's rate, in windows of the input's length. The rest of it is not read. */
export const readSound: Reader = async (file, { model, position }, { sampleRate, everyWindow }) => {
  const inputs = soundInputs(model, await openWav(file), { input: position, sampleRate });
  const tensors: Tensor[] = [];
  for await (const window of inputs) {
    tensors.push(window);
    if (!everyWindow) break;
  }
  const { preparation } = inputs;
  const seconds = `${formatNumber(preparation.windowDuration, 3)} s`;
  const use = everyWindow
    ? `scores averaged over ${tensors.length} windows of ${seconds}`
    : `cut to its first ${seconds}`;
  return {
    tensors,
    preprocessing: describeSound(preparation) + (preparation.duration > preparation.windowDuration ? `, ${use}` : ""),
    assumption:
      preparation.sampleRateFrom === "assumed"
        ? `the model does not state its sample rate: if it is not ${preparation.sampleRate} Hz, set it with --sample-rate`
        : undefined,
  };
};
