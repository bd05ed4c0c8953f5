import { log } from "@kernlet/kerngen";
import { KernletError } from "@kernlet/tensor-types";
import { partsOf } from "../formulas/complex-parts.ts";
import { fourier, LONGEST_TRANSFORM } from "../kernels/fourier.ts";
import { mapViews } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { invalidArgument, requireIntegers, requireRank, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { clamp } from "../quantization/real.ts";
import { deriveConstant, newOperand, type Operand } from "../trace/operand.ts";
import { broadcastView, viewOf } from "../trace/views.ts";
import { fullyConnected } from "./matrices.ts";

const FLOAT32 = { dtype: "float32" } as const;
/** Keeps the logarithm of a silent band finite. */
const QUIETEST_BAND = 1e-12;
const MOST_WEIGHTS = 2 ** 24;

/** A constant matrix whose elements depend on their places alone. */
function table(rows: number, columns: number, element: (row: number, column: number) => number): Operand {
  if (rows * columns > MOST_WEIGHTS) {
    throw new KernletError("LimitExceeded", `${rows} by ${columns} weights are over the limit of ${MOST_WEIGHTS}`);
  }
  return deriveConstant([], "table", { ...FLOAT32, shape: [rows, columns] }, (data) => {
    for (let i = 0; i < data.length; i++) data[i] = element(Math.floor(i / columns), i % columns);
  });
}

/** The options of {@link spectrogram}. */
export interface SpectrogramOptions {
  /** The samples in one frame. */
  readonly window: number;
  /** The samples from one frame's start to the next one's. */
  readonly stride: number;
  /** Gives the squares of the magnitudes. */
  readonly squared?: boolean;
}

/**
 * The magnitudes of the spectra of `[samples, channels]`, as `[channels, frames, length / 2 + 1]`. Each whole frame is
 * weighted by a periodic Hann window, and padded with zeros to a `length` that is a power of two.
 */
export const spectrogram = defineOperator(
  "spectrogram",
  ["input"],
  (trace, [input], options: SpectrogramOptions) => {
    const { window, stride, squared } = options;
    requireType("the input", input, "float32");
    requireRank("the input", input, 2);
    requireIntegers("the window", [window], 1, 2);
    requireIntegers("the stride", [stride], 1, 1);
    if (window > LONGEST_TRANSFORM)
      throw invalidArgument(`the window may be at most ${LONGEST_TRANSFORM}, got ${window}`);
    const [samples, channels] = input.shape;
    const shape = [channels, Math.max(0, 1 + Math.floor((samples - window) / stride)), window];
    const hann = table(1, window, (_, at) => Math.sin((Math.PI * at) / window) ** 2);
    const frames = newOperand({ ...FLOAT32, shape });
    const sources = [viewOf(input, [1, Math.min(stride, samples) * channels, channels]), broadcastView(hann, shape)];
    mapViews(trace, shape, sources, viewOf(frames), (sample, weight) => sample.mul(weight));

    const length = 2 ** (32 - Math.clz32(window - 1));
    const spectra = fourier(trace, frames, 2, length, length / 2 + 1);
    return map(trace, [spectra], FLOAT32, (term) => {
      const [real, imaginary] = partsOf(term);
      const power = real.mulAdd(real, imaginary.mul(imaginary));
      return squared ? power : power.sqrt();
    });
  },
  { options: ["window", "stride", "squared"] },
);

/** The options of {@link mfcc}. */
export interface MfccOptions {
  /** The lowest and the highest frequency that count, in hertz. `[20, 4000]` by default. */
  readonly range?: readonly [lowest: number, highest: number];
  /** How many mel bands share that range. 40 by default. */
  readonly bands?: number;
  /** 13 by default. */
  readonly coefficients?: number;
}

/** Triangles that are evenly spaced in mels, each of which reaches to its neighbours' peaks. */
function melFilters(bins: number, sampleRate: number, bands: number, range: readonly number[]): Operand {
  const [lowest, highest] = range;
  const binWidth = sampleRate / 2 / (bins - 1);
  const [first, last] = [Math.floor(lowest / binWidth + 1.5), Math.floor(highest / binWidth)];
  if (!(bins > 1 && lowest >= 0 && lowest < highest && last < bins)) {
    throw invalidArgument(`${bins} bins up to ${sampleRate / 2} Hz have no range from ${lowest} to ${highest} Hz`);
  }
  const pitch = (hertz: number): number => Math.log1p(hertz / 700);
  const spacing = (pitch(highest) - pitch(lowest)) / (bands + 1);
  return table(bands, bins, (band, bin) => {
    if (bin < first || bin > last) return 0;
    return Math.max(0, 1 - Math.abs((pitch(bin * binWidth) - pitch(lowest)) / spacing - (band + 1)));
  });
}

/** The mel-frequency cepstral coefficients of a squared {@link spectrogram}, as `[channels, frames, coefficients]`. */
export const mfcc = defineOperator(
  "mfcc",
  ["input", "sampleRate:ints"],
  (trace, [input, rate], options: MfccOptions) => {
    const { range = [20, 4000], bands = 40, coefficients = 13 } = options;
    requireType("the input", input, "float32");
    requireRank("the input", input, 3);
    requireIntegers("the sample rate", rate, 1, 1);
    requireIntegers("the coefficients", [coefficients], 1, 1);
    requireIntegers("the bands", [bands], 1, coefficients);
    const filters = melFilters(input.shape[2], rate[0], bands, range);
    const cosines = table(
      coefficients,
      bands,
      (order, band) => Math.sqrt(2 / bands) * Math.cos((Math.PI * order * (band + 0.5)) / bands),
    );
    const magnitudes = map(trace, [input], FLOAT32, (x) => x.sqrt());
    const [levels] = fullyConnected.on(trace, magnitudes, filters, { keepDims: true });
    const logarithms = map(trace, [levels], FLOAT32, (x) => log(clamp(x, QUIETEST_BAND, Infinity)));
    return fullyConnected.on(trace, logarithms, cosines, { keepDims: true })[0];
  },
  { options: ["range", "bands", "coefficients"] },
);
