// The steps that take a model's time, as plain data. An operator says what is wanted, and a back end says how.
import type { Value } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import type { Crews } from "./crew.ts";
import type { FixedOperand, Operand } from "./operand.ts";
import type { Formula } from "./steps.ts";
import type { Trace } from "./trace.ts";

/** One spatial axis: tap `t` of output `o` reads input `o * stride + t * dilation - before`. */
export interface Slide<S extends Size = Size> {
  readonly input: S;
  readonly output: S;
  readonly taps: number;
  readonly stride: number;
  readonly dilation: number;
  readonly before: S;
  /** How far the last window reaches past the input, at most. */
  readonly after: S;
}

/**
 * A convolution over any number of spatial axes, or none. The sums are float32 for a float32 input, and int32 for
 * one of int16 in which 0 stands for 0, or of quantized bytes where the target takes those.
 */
export interface Convolution {
  /** `[batches, ...spatial, channels]`. */
  readonly input: Operand;
  /** `[output channels, ...taps, channels of a group]`, or with `outputsLast`, `[...taps, channels, output channels]`. */
  readonly filter: FixedOperand;
  readonly outputsLast?: boolean;
  /** To be taken from the filter. */
  readonly zeroPoint: number;
  /** The first value of each output channel's sums. */
  readonly bias?: Operand;
  readonly slides: readonly Slide[];
}

/** The products of two stacks of matrices, which are broadcast together. Its types are those of a {@link Convolution}. */
export interface MatrixProduct {
  /** `[...stack, rows, depth]`. */
  readonly a: Operand;
  /** `[...stack, depth, columns]`, or if `transposed`, `[...stack, columns, depth]`. */
  readonly b: Operand;
  readonly transposed: boolean;
  /** To be taken from `b`. */
  readonly zeroPoint: number;
}

/** The product of float32 rows and constant weights of a few bits, with a scale and a zero point for each block of them. */
export interface BlockProduct {
  /** `[rows, depth]`. */
  readonly input: Operand;
  /** Uint8 of `[columns, bytes]`. Each byte is filled from its low end, and a column is whole blocks. */
  readonly weights: FixedOperand;
  readonly bits: number;
  /** A multiple of 16. */
  readonly blockSize: number;
  /** Float32 of `[columns, blocks]`. */
  readonly scales: FixedOperand;
  /** `[columns, blocks]`. By default they are the middle of the weights' range. */
  readonly zeroPoints?: FixedOperand;
  /** Whether the input may be rounded to 16 bits in each block. */
  readonly mayRound?: boolean;
}

/** `softmax(scale * queries * keys + mask) * values` in float32. A query that sees no key gives zeros. */
export interface Attention {
  /** `[batches, heads, queries, size]`. */
  readonly queries: Operand;
  /** `[batches, groups, keys, size]`. Neighbouring heads share a group. */
  readonly keys: Operand;
  readonly values: Operand;
  readonly scale: number;
  /** Bounds the scores before they are masked, as `softcap * tanh(score / softcap)`. */
  readonly softcap?: number;
  /** Broadcasts to `[batches, heads, queries, keys]`: floats to add, or true for a key that is seen. */
  readonly mask?: Operand;
  /** How many keys a query sees on each side of its own position, and that of the first query: int32 for each batch, or a size. */
  readonly window?: { readonly before: number; readonly after: number; readonly first: Operand | Size };
  /** Int32 for each batch: the number of keys that are seen. */
  readonly lengths?: Operand;
  /** For each head, or one for all: one more score in the softmax, which has no value. */
  readonly sinks?: Operand;
  /** A query that sees no key gives NaN instead, as a plain softmax does. */
  readonly isUnguarded?: boolean;
}

/** An associative and commutative way to combine values. */
export interface Combination {
  /** The result for no elements, as a scalar. */
  readonly start: Value;
  readonly combine: (total: Value, element: Value) => Value;
}

/** A way to combine the elements along some axes. */
export interface Reduction extends Combination {
  /** The type of the result. */
  readonly type: Omit<TensorType, "shape">;
  /** What each element contributes, if not itself. */
  readonly term?: (element: Value) => Value;
}

/** Combines each window over the height and width of `[batches, height, width, channels]`, leaving the padding out. */
export interface Pooling extends Combination {
  readonly input: Operand;
  readonly slides: readonly Slide[];
  /** @param taps How many taps lay inside the input. */
  finish?(total: Value, taps: Value): Value;
}

/** Turns hot steps into maps and kernels for one kind of device. What it leaves out, or gives nothing for, is scheduled as for a CPU. */
export interface Backend {
  convolve?(trace: Trace, convolution: Convolution): Operand | undefined;
  /** The filter is `[1, height, width, channels]`, and each channel has its own. */
  convolveDepthwise?(trace: Trace, convolution: Convolution): Operand | undefined;
  multiplyMatrices?(trace: Trace, product: MatrixProduct): Operand | undefined;
  multiplyBlocks?(trace: Trace, product: BlockProduct): Operand | undefined;
  /** Gives `[batches, heads, queries, size of a value]`. */
  attend?(trace: Trace, attention: Attention): Operand | undefined;
  pool?(trace: Trace, pooling: Pooling): Operand | undefined;
  /** The axes stay in the result, with a size of 1. */
  reduce?(trace: Trace, input: Operand, axes: readonly number[], reduction: Reduction): Operand | undefined;
  /** Divides float32 along the last axis by their deviation, after taking their mean from them if it `centres`. */
  standardize?(trace: Trace, input: Operand, epsilon: number, centres: boolean): Operand | undefined;
  /** Has `add` record a kernel whose tasks have crews, and gives something if it did. */
  withCrews?(trace: Trace, add: (crews: Crews) => void): true | undefined;
  /** Stands in for a formula, named after its operator, whose float32 form goes through float64. */
  formula?(name: string, usual: Formula): Formula | undefined;
}
