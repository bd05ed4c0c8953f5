// Spectra of signals. A last axis of 1 holds real numbers, and one of 2 their real and imaginary parts.
import { normalizeAxis, type Tensor, type TypedArray } from "@kernlet/tensor-types";
import { anyFourier } from "../kernels/chirp.ts";
import { hasRoundedChirp, roundedChirpMatrix } from "../kernels/rounded-chirp.ts";
import { copyStrided } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { requireSingle } from "../layout/moved.ts";
import {
  invalidArgument,
  invalidShape,
  requireIntegers,
  requireRank,
  requireSameType,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { atLeast, minus, pin, plus, quotient, times } from "../sizes/arithmetic.ts";
import { denseStrides, showShape } from "../sizes/shapes.ts";
import { deriveConstant, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { matmul } from "./matrices.ts";

/** Bounds the tables and the scratch memory that a few bytes of a model can ask for. */
const LONGEST = 2 ** 22;

/** What the options of {@link stft} and {@link dft} have in common. */
export interface SpectrumOptions {
  /** The spectrum holds only its first `floor(length / 2) + 1` terms, which for a real signal decide the rest. */
  readonly oneSided?: boolean;
}

/** The options of {@link stft}. */
export interface StftOptions extends SpectrumOptions {
  /**
   * Gives a real frame of up to 32 samples the errors of a chirp transform with float32 angles, as ONNX Runtime has them.
   * Vocoders read the phases of terms that are nothing but those errors, and their loudness follows.
   */
  readonly roundedChirp?: boolean;
}

/** The options of {@link dft}. */
export interface DftOptions extends SpectrumOptions {
  /** Gives the signal of a spectrum. That of a one-sided spectrum is real. */
  readonly inverse?: boolean;
}

/** The options of {@link cosineWindow}. */
export interface CosineWindowOptions extends OutputOptions {
  /** The weights of the cosines of 0, 1, 2 and more turns over the window. */
  readonly terms: readonly number[];
  /** Leaves out the last point of a symmetric window that is one longer. */
  readonly periodic?: boolean;
}

function lengthOf(name: string, given: readonly number[], least = 1): number {
  requireIntegers(name, given, 1, least);
  if (given[0] > LONGEST) throw invalidArgument(`${name} may be at most ${LONGEST}, got ${given}`);
  return given[0];
}

function transformed(
  trace: Trace,
  input: Operand,
  axis: number,
  length: number,
  { oneSided, inverse }: DftOptions,
): Operand {
  requireType("the signal", input, "float32");
  const parts = pin(input.shape[input.shape.length - 1]);
  if (parts !== 1 && parts !== 2) throw invalidShape(`${showShape(input.shape)} must end in 1 or 2`);
  const signal: Operand = { ...input, dtype: parts === 1 ? "float32" : "complex64", shape: input.shape.slice(0, -1) };
  const terms = anyFourier(trace, signal, axis, length, oneSided ? (length >> 1) + 1 : length, inverse);
  return { ...terms, dtype: "float32", shape: [...terms.shape, 2] };
}

/** A term and its missing mirror image add up to twice its real part. */
function realSignal(trace: Trace, half: Operand, axis: number, length: number): Operand {
  const shape = half.shape.slice(axis).map((size, i) => (i === 0 ? pin(size) : 1));
  const counts = deriveConstant([], "counts", { dtype: "float32", shape }, (table) => {
    for (let i = 0; i < table.length && 2 * i <= length; i++) table[i] = i === 0 || 2 * i === length ? 1 : 2;
  });
  requireType("the spectrum", half, "float32");
  const doubled = map(trace, [half, counts], half, (term, count) => term.mul(count));
  const signal = transformed(trace, doubled, axis, length, { inverse: true });
  return copyStrided(trace, signal, signal.shape.with(-1, 1), denseStrides(signal.shape));
}

/**
 * The discrete Fourier transform along an axis of `[..., 1 or 2]`, by default the one before the last. That axis is
 * first cut or padded with zeros to `length`. Gives `[..., 2]`, or `[..., 1]` for a signal that must be real.
 */
export const dft = defineOpenOperator(
  "dft",
  ["input", "length:ints?", "axis:ints?"],
  (trace, [input, given, axes = [-2]], options: DftOptions) => {
    requireRank("the input", input, 2, Infinity);
    requireIntegers("the axis", axes, 1);
    const axis = normalizeAxis(axes[0], input.shape.length);
    if (axis === input.shape.length - 1) throw invalidArgument("the last axis holds the parts of numbers");
    const [size, givesReal] = [input.shape[axis], options.inverse && options.oneSided];
    const length = lengthOf("the length", given ?? [givesReal ? 2 * pin(size) - 2 : pin(size)]);
    return givesReal ? realSignal(trace, input, axis, length) : transformed(trace, input, axis, length, options);
  },
  { options: ["oneSided", "inverse"] },
);

/**
 * The spectra of frames that start every `step` samples of `[batches, samples, 1 or 2]`, each times the `window`, as
 * `[batches, frames, terms, 2]`. A frame has `length` samples, or as many as the window, or all.
 */
export const stft = defineOpenOperator(
  "stft",
  ["input", "step:ints", "window?", "length:ints?"],
  (trace, [input, step, window, given], options: StftOptions) => {
    // PyTorch leaves out the last axis of a real signal.
    requireRank("the input", input, 2, 3);
    const [batches, samples, parts = 1] = input.shape;
    const hop = lengthOf("the step", step);
    const length = lengthOf("the length", given ?? [pin(window?.shape[0] ?? samples)]);
    if (!atLeast(samples, length)) throw invalidShape(`${showShape(input.shape)} is shorter than a frame of ${length}`);
    const shape = [batches, plus(quotient(minus(samples, length), hop), 1), length, parts];
    let frames = copyStrided(trace, input, shape, [times(samples, parts), times(hop, parts), parts, 1]);
    if (window) {
      requireSameType([input, window]);
      requireShape("the window", window, [length]);
      frames = map(trace, [frames, reshaped(window, [length, 1])], input, (sample, weight) => sample.mul(weight));
    }
    if (!options.roundedChirp || parts !== 1 || !hasRoundedChirp(length))
      return transformed(trace, frames, 2, length, options);
    requireType("the signal", input, "float32");
    const kept = options.oneSided ? (length >> 1) + 1 : length;
    const [terms] = matmul.on(trace, reshaped(frames, shape.slice(0, -1)), roundedChirpMatrix(length, kept));
    return reshaped(terms, [...shape.slice(0, 2), kept, 2]);
  },
  { options: ["oneSided", "roundedChirp"] },
);

/** A constant of float32, or of the type that the options ask for. */
function table(shape: number[], { output }: OutputOptions, fill: (zeroed: TypedArray) => void): Operand {
  const type = { dtype: output?.dtype ?? "float32", shape };
  requireType("the output", type, "float32", "float64");
  return deriveConstant([], "table", type, fill);
}

/** A window that is a sum of cosines, such as Hann's, Hamming's or Blackman's. */
export const cosineWindow = defineOperator(
  "cosineWindow",
  ["size:ints"],
  (_, [given], options: CosineWindowOptions) => {
    const size = lengthOf("the size", given, 0);
    const step = (2 * Math.PI) / (options.periodic ? size : size - 1);
    return table([size], options, (window) => {
      for (let i = 0; i < size; i++)
        window[i] = options.terms.reduce((sum, term, turns) => sum + term * Math.cos(turns * i * step), 0);
    });
  },
  { options: ["terms", "periodic"] },
);

function melOf(name: string, hertz: Tensor): number {
  requireSingle(name, hertz);
  return Math.log1p(Number(hertz.data[0]) / 700);
}

/**
 * The `[floor(length / 2) + 1, bands]` weights that sum a one-sided spectrum into triangular bands, whose corners are
 * whole terms that lie evenly on the mel scale from `lowest` towards `highest`, in hertz.
 */
export const melWeights = defineOperator(
  "melWeights",
  ["bands:ints", "length:ints", "sampleRate:ints", "lowest:value", "highest:value"],
  (_, inputs, options: OutputOptions) => {
    const [bands, length, rate] = ["the bands", "the length", "the sample rate"].map((name, i) =>
      lengthOf(name, inputs[i] as number[]),
    );
    const [low, high] = [melOf("the lowest frequency", inputs[3]), melOf("the highest frequency", inputs[4])];
    const terms = (length >> 1) + 1;
    const corner = (i: number): number =>
      Math.floor(((length + 1) * 700 * Math.expm1(low + (i * (high - low)) / (bands + 2))) / rate);
    if (!(low >= 0 && low <= high && corner(bands + 1) < terms)) {
      throw invalidArgument("the frequencies must rise from 0 or more to at most half the sample rate");
    }
    return table([terms, bands], options, (weights) => {
      for (let band = 0; band < bands; band++) {
        const [left, peak, right] = [band, band + 1, band + 2].map(corner);
        for (let i = left; i < right; i++)
          weights[i * bands + band] = i < peak ? (i - left) / (peak - left) : (right - i) / (right - peak);
        weights[peak * bands + band] = 1;
      }
    });
  },
);
