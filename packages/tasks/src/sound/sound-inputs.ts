import { convert, type QuantizedType, quantize } from "@kernlet/convert";
import type { TensorInfo } from "@kernlet/runtime";
import { formatType, KernletError, type NumericType, quote, type Tensor, tensor } from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { invalid } from "../errors.ts";
import { mix } from "./mix.ts";
import { resample } from "./resample.ts";
import { checkFormat, readerOf, type SoundSource } from "./sources.ts";
import { countWindows, type Windowing, windowsOf } from "./windows.ts";

/** How sound becomes a model's inputs. */
export interface SoundOptions {
  /** The position of the input among the model's. 0 by default. */
  readonly input?: number;
  /** The rate that the model wants, instead of the metadata's. With neither, the sound keeps its own. */
  readonly sampleRate?: number;
  /** The seconds from one window's start to the next, rounded to whole samples. A window's length by default. */
  readonly step?: number;
  /** A last window that would outlast the sound is moved back to end with it (the default), or padded with silence. */
  readonly last?: "shift" | "pad";
}

/** What is done to a sound. Times are in seconds. */
export interface SoundPreparation {
  /** The format of the sound that was given. */
  readonly sound: { readonly sampleRate: number; readonly channels: number };
  readonly sampleRate: number;
  readonly sampleRateFrom: "options" | "metadata" | "assumed";
  /** How many channels the input has interleaved. */
  readonly channels: number;
  readonly duration: number;
  readonly windowDuration: number;
  readonly step: number;
  readonly windows: number;
}

/** A tensor for a model to run on, with the second of the sound at which it starts. */
export type SoundWindow = Tensor & { readonly start: number };

/** A sound's windows, each of which is made when `for await` asks for it. */
export interface SoundInputs extends AsyncIterable<SoundWindow> {
  readonly preparation: SoundPreparation;
}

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

function toInput(samples: Float32Array, { dtype, shape, quantization }: TensorInfo, axis: number): Tensor {
  const sizes = shape.map((_, i) => (i === axis ? samples.length : 1));
  const reals = tensor("float32", sizes, samples);
  return dtype.includes("float")
    ? convert(reals, dtype as NumericType)
    : quantize(reals, dtype as QuantizedType, quantization ?? { scale: 2 ** -15, zeroPoint: 0 });
}

function windowingOf(length: number, rate: number, { step: seconds, last = "shift" }: SoundOptions): Windowing {
  const step = seconds === undefined ? length : Math.round(seconds * rate);
  if (!(Number.isFinite(step) && step > 0))
    throw invalid(`step must be the seconds of 1 sample or more at ${rate} Hz, got ${seconds}`);
  if (last !== "shift" && last !== "pad") throw invalid(`last must be shift or pad, got ${quote(String(last))}`);
  return { length, step, last };
}

/**
 * Turns sound into a model's inputs: mixed, resampled, cut into windows of the input's length, and quantized. An input
 * of dynamic length gets all of it at once. The samples must not change while the windows are read.
 * @throws `InvalidShape` if the input is no row of samples, and `InvalidArgument` or `LimitExceeded` for bad sound or options.
 */
export function soundInputs(model: DescribedModel, source: SoundSource, options: SoundOptions = {}): SoundInputs {
  const { input: position = 0 } = options;
  const [input, about] = [model.inputs[position], model.metadata?.inputs[position]];
  if (!input) throw new KernletError("UnknownInput", `there is no input at position ${position}`);
  const axis = timeAxis(input);
  const sound = readerOf(source);
  const [rate, channels] = [options.sampleRate ?? about?.sampleRate ?? sound.sampleRate, about?.channels ?? 1];
  checkFormat("the model's", channels, rate);
  const heard = resample(mix(sound, channels), rate);
  const size = input.shape[axis] > 0 ? input.shape[axis] : heard.length * channels;
  const windowing = windowingOf(Math.ceil(size / channels), rate, options);
  return {
    preparation: {
      sound: { sampleRate: sound.sampleRate, channels: sound.channels },
      sampleRate: rate,
      sampleRateFrom: options.sampleRate ? "options" : about?.sampleRate ? "metadata" : "assumed",
      channels,
      duration: heard.length / rate,
      windowDuration: size / channels / rate,
      step: windowing.step / rate,
      windows: countWindows(heard.length, windowing),
    },
    async *[Symbol.asyncIterator]() {
      for await (const [start, rows] of windowsOf(heard, windowing)) {
        const samples = new Float32Array(size);
        for (let i = 0; i < size; i++) samples[i] = rows[i % rows.length][Math.floor(i / channels)];
        yield { ...toInput(samples, input, axis), start: start / rate };
      }
    },
  };
}
