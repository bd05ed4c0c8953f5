// What the convolution operators share. Each filter layout is packed from where it lies.

import { elementCount } from "@kernlet/tensor-types";
import { copyStrided } from "../layout/copy.ts";
import type { Move } from "../layout/copy-region.ts";
import { slidesOf, type WindowOptions } from "../layout/geometry.ts";
import { rearrange } from "../layout/rearrange.ts";
import { invalidShape, requireRank } from "../operator/checks.ts";
import { applyLinear } from "../quantization/linear.ts";
import type { ActivationOptions } from "../quantization/real.ts";
import { convolve, convolveDepthwise } from "../schedules/dispatch.ts";
import { pin } from "../sizes/arithmetic.ts";
import { countOf, pinned, showShape } from "../sizes/shapes.ts";
import type { Convolution, Slide } from "../trace/backend.ts";
import { type FixedOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The options of a convolution. */
export interface ConvolutionOptions extends WindowOptions, ActivationOptions {}

/** What a caller may say of a filter, which must then agree. */
export interface FilterClaims {
  /** How many groups it makes of the channels. */
  readonly groups?: number;
  /** Its taps along each spatial axis. */
  readonly window?: readonly number[];
}

/** A convolution's inputs, once checked. */
export type Operands = readonly [input: Operand, filter: FixedOperand, bias: Operand | undefined];

const NO_SLIDE: Slide = { input: 1, output: 1, taps: 1, stride: 1, dilation: 1, before: 0, after: 0 };

export function channelMismatch(input: Operand, filter: Operand): Error {
  return invalidShape(`the channels of input ${showShape(input.shape)} do not fit filter ${showShape(filter.shape)}`);
}

/** Checks the ranks, for `least` to `most` spatial axes, and pins the sizes that weights are packed by. */
export function checkOperands(
  [input, filter, bias]: readonly [Operand, Operand, Operand | undefined, ...unknown[]],
  least: number,
  most: number = least,
): Operands {
  requireRank("the input", input, least + 2, most + 2);
  requireRank("the filter", filter, input.shape.length);
  pin(input.shape[input.shape.length - 1]);
  return [input, pinned(filter), bias];
}

/** How many groups a filter of `[outputs, ...taps, channels of a group]` makes of the input's channels. */
export function groupsOf([input, filter]: Operands): number {
  const groups = pin(input.shape[input.shape.length - 1]) / filter.shape[filter.shape.length - 1];
  if (!Number.isInteger(groups) || filter.shape[0] % groups !== 0) throw channelMismatch(input, filter);
  return groups;
}

/** Requires a filter of `[outputs, ...taps, channels of a group]` to be what it is said to be. */
export function checkClaims(operands: Operands, { groups, window }: FilterClaims): void {
  const [own, taps] = [groupsOf(operands), operands[1].shape.slice(1, -1)];
  if ((groups ?? own) !== own) throw invalidShape(`the filter makes ${own} groups, not ${groups}`);
  if (`${window ?? taps}` !== `${taps}`) throw invalidShape(`the filter's window is [${taps}], not [${window}]`);
}

/** The depthwise step wants the outputs last. For a constant, they are moved only while the weights are packed. */
function withOutputsLast(trace: Trace, filter: FixedOperand): Operand {
  const [outputs, taps] = [filter.shape[0], elementCount(filter.shape.slice(1))];
  const moves: Move[] = [
    [taps, 1, outputs],
    [outputs, taps, 1],
  ];
  return rearrange(trace, filter, { dtype: filter.dtype, shape: [taps, outputs] }, [{ moves, from: 0, to: 0 }]);
}

/** Fits one or two spatial axes, and any number of outputs for each channel, to the depthwise step. */
function depthwiseSums(trace: Trace, { input, filter, outputsLast, zeroPoint, bias, slides }: Convolution): Operand {
  const [batches, outputs] = [input.shape[0], filter.shape[outputsLast ? filter.shape.length - 1 : 0]];
  const multiplier = outputs / pin(input.shape[input.shape.length - 1]);
  const repeated = multiplier === 1 ? input : copyStrided(trace, input, [countOf(input.shape), multiplier], [1, 0]);
  const [y, x] = [NO_SLIDE, ...slides].slice(-2);
  const sums = convolveDepthwise(trace, {
    input: reshaped(repeated, [batches, y.input, x.input, outputs]),
    filter: reshaped(outputsLast ? filter : withOutputsLast(trace, filter), [1, y.taps, x.taps, outputs]),
    zeroPoint,
    bias,
    slides: [y, x],
  });
  return reshaped(sums, [batches, ...slides.map(({ output }) => output), outputs]);
}

/** Convolves in any type, with a filter that has its outputs along `channelAxis`: its first axis or its last. */
export function applyFilter(
  trace: Trace,
  [input, filter, bias]: Operands,
  { taps, channelAxis, isDepthwise }: { taps: readonly number[]; channelAxis: number; isDepthwise?: boolean },
  options: ConvolutionOptions,
): Operand {
  const outputsLast = channelAxis > 0;
  const slides = slidesOf(input.shape.slice(1, -1), taps, options);
  const sums = (input: Operand, zeroPoint: number, bias?: Operand): Operand =>
    (isDepthwise ? depthwiseSums : convolve)(trace, { input, filter, outputsLast, zeroPoint, bias, slides });
  // In a depthwise step, vectors multiply a widened input sooner, for twice the memory. Scalar code gains nothing by one.
  const takesBytes = isDepthwise ? trace.target.lanes === 1 : !outputsLast;
  const depth = elementCount(filter.shape.toSpliced(channelAxis, 1));
  const linear = { input, weights: filter, bias, channelAxis, depth, independentAxes: 1, takesBytes, sums };
  return applyLinear(trace, linear, options);
}
