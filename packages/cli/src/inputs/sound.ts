import { convert, type QuantizedType, quantize } from "@kernlet/convert";
import { formatType, KernletError, type NumericType, quote, type Tensor, tensor } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";
import { formatNumber } from "../terminal/text.ts";
import type { Reader } from "./reader.ts";
import { resample } from "./resample.ts";
import { checkFormat, openWav, type Sound } from "./wav.ts";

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

/** Sound for a model of `count` channels. One channel is the mean of all, and one channel serves for any number. */
function mix(sound: Sound, count: number): Sound {
  if (sound.channels === 1 || sound.channels === count) return sound;
  if (count > 1) {
    throw new KernletError("InvalidShape", `the model takes ${count} channels, and the file has ${sound.channels}`);
  }
  const read: Sound["read"] = async (start, end) => {
    const channels = await sound.read(start, end);
    return [channels[0].map((_, i) => channels.reduce((sum, channel) => sum + channel[i], 0) / channels.length)];
  };
  return { ...sound, channels: 1, read };
}

/** `length` samples from the moment `start`, of `count` channels in turn. Silence follows the sound. */
async function windowOf(sound: Sound, count: number, start: number, length: number): Promise<Float32Array> {
  const channels = await sound.read(start, Math.min(start + Math.ceil(length / count), sound.length));
  return new Float32Array(length).map((_, i) => channels[i % channels.length][Math.floor(i / count)] ?? 0);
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

/** Reads a WAV file as samples at the model's rate, in windows of the input's length. The rest of it is not read. */
export const readSound: Reader = async (file, { input, about }, options) => {
  const axis = timeAxis(input);
  const sound = await openWav(file);
  const wanted = options.sampleRate ?? about.sampleRate;
  const [rate, channels] = [wanted ?? sound.sampleRate, about.channels ?? 1];
  checkFormat("the model's", channels, rate);
  const heard = resample(mix(sound, channels), rate);

  const total = heard.length * channels;
  const length = input.shape[axis] > 0 ? input.shape[axis] : total;
  const step = Math.ceil(length / channels);
  const tensors: Tensor[] = [];
  for (let at = 0; at < (options.everyWindow ? heard.length : 1); at += step) {
    // The last window ends with the sound, so that no added silence counts.
    const start = Math.max(Math.min(at, heard.length - step), 0);
    tensors.push(toInput(await windowOf(heard, channels, start, length), input, axis));
  }

  const seconds = (count: number): string => `${formatNumber(count / channels / rate, 3)} s`;
  const steps = [
    `${seconds(total)} at ${sound.sampleRate} Hz`,
    rate !== sound.sampleRate && `resampled to ${rate} Hz (${options.sampleRate ? "as asked" : "from the metadata"})`,
    channels === 1 && sound.channels > 1 && "mixed to mono",
    total < length && `padded with silence to ${seconds(length)}`,
    total > length &&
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
