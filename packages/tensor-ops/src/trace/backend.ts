// The steps that take a model's time, as plain data. An operator says what is wanted, and a back end says how.
import type { Value } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import type { FixedOperand, Operand } from "./operand.ts";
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

/** Turns hot steps into maps and kernels for one kind of device. What it leaves out is scheduled as for a CPU. */
export interface Backend {
  convolve?(trace: Trace, convolution: Convolution): Operand;
  /** The filter is `[1, height, width, channels]`, and each channel has its own. */
  convolveDepthwise?(trace: Trace, convolution: Convolution): Operand;
  multiplyMatrices?(trace: Trace, product: MatrixProduct): Operand;
  pool?(trace: Trace, pooling: Pooling): Operand;
  /** The axes stay in the result, with a size of 1. */
  reduce?(trace: Trace, input: Operand, axes: readonly number[], reduction: Reduction): Operand;
}
