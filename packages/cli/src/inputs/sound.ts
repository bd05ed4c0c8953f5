import { convert, type QuantizedType, quantize } from "@kernlet/convert";
import { formatType, KernletError, type NumericType, quote, type Tensor, tensor } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";
import { formatNumber } from "../terminal/text.ts";
import type { Reader } from "./reader.ts";
import { resample } from "./resample.ts";
import { checkFormat, decodeWav } from "./wav.ts";

const PCM16 = { scale: 2 ** -15, zeroPoint: 0 };

/** The axis along which an input holds samples: its only long one, or else its last dynamic one. */
function timeAxis(input: TensorInfo): number {
  const { name, dtype, shape, quantization } = input;
  const axis = shape.some((size) => size > 1) ? shape.findIndex((size) => size > 1) : shape.lastIndexOf(-1);
  const holdsSamples = dtype.includes("float") || dtype === "int16" || quantization !== undefined;
  if (holdsSamples && axis >= 0 && shape.every((size, i) => i === axis || Math.abs(size) === 1)) return axis;
  throw new KernletError(
    "InvalidShape",
    `input ${quote(name)} is ${formatType(input)}, which is no row of sound samples`,
  );
}

/** The samples of `count` channels in turn. One channel is the mean of all, and one channel serves for any number. */
function interleave(channels: readonly Float32Array[], count: number): Float32Array {
  if (count === 1)
    return channels[0].map((_, i) => channels.reduce((sum, channel) => sum + channel[i], 0) / channels.length);
  if (channels.length !== 1 && channels.length !== count) {
    throw new KernletError("InvalidShape", `the model takes ${count} channels, and the file has ${channels.length}`);
  }
  return new Float32Array(count * channels[0].length).map(
    (_, i) => channels[i % channels.length][Math.floor(i / count)],
  );
}

function toInput(samples: Float32Array, { dtype, shape, quantization }: TensorInfo, axis: number): Tensor {
  const reals = tensor(
    "float32",
    shape.map((_, i) => (i === axis ? samples.length : 1)),
    samples,
  );
  return dtype.includes("float")
    ? convert(reals, dtype as NumericType)
    : quantize(reals, dtype as QuantizedType, quantization ?? PCM16);
}

/** Reads a WAV file as samples at the model's rate, in windows of the input's length. */
export const readSound: Reader = async (bytes, { input, about }, options) => {
  const axis = timeAxis(input);
  const sound = await decodeWav(bytes);
  const wanted = options.sampleRate ?? about.sampleRate;
  const [rate, channels] = [wanted ?? sound.sampleRate, about.channels ?? 1];
  checkFormat("the model's", channels, rate);
  const samples = interleave(
    sound.channels.map((channel) => resample(channel, sound.sampleRate, rate)),
    channels,
  );

  const length = input.shape[axis] > 0 ? input.shape[axis] : samples.length;
  const tensors = Array.from({ length: options.everyWindow ? Math.ceil(samples.length / length) : 1 }, (_, i) => {
    // The last window ends with the sound, so that no added silence counts.
    const start = Math.max(Math.min(i * length, samples.length - length), 0);
    const window = new Float32Array(length);
    window.set(samples.subarray(start, start + length));
    return toInput(window, input, axis);
  });

  const seconds = (count: number): string => `${formatNumber(count / channels / rate, 3)} s`;
  const steps = [
    `${seconds(samples.length)} at ${sound.sampleRate} Hz`,
    rate !== sound.sampleRate && `resampled to ${rate} Hz (${options.sampleRate ? "as asked" : "from the metadata"})`,
    channels === 1 && sound.channels.length > 1 && "mixed to mono",
    samples.length < length && `padded with silence to ${seconds(length)}`,
    samples.length > length &&
      (options.everyWindow
        ? `scores averaged over ${tensors.length} windows of ${seconds(length)}`
        : `cut to its first ${seconds(length)}`),
  ];
  return {
    tensors,
    preprocessing: steps.filter(Boolean).join(", "),
    assumption: wanted
      ? undefined
      : `the model does not state its sample rate: if it is not ${rate} Hz, set it with --sample-rate`,
  };
};
