import type { TensorType } from "@kernlet/tensor-types";
import { map } from "../layout/map.ts";
import { permute } from "../layout/permute.ts";
import { withVectorsAsMatrices } from "../layout/vectors.ts";
import { invalidShape, requireRank } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import type { Banding } from "../operator/prepare.ts";
import { applyLinear } from "../quantization/linear.ts";
import type { ActivationOptions } from "../quantization/real.ts";
import { convolve, multiplyMatrices } from "../schedules/dispatch.ts";
import { equal, quotient, times } from "../sizes/arithmetic.ts";
import { broadcast, countOf, pinned, showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The options of {@link fullyConnected}. */
export interface FullyConnectedOptions extends ActivationOptions {
  /** Keeps the input's leading axes instead of flattening them into rows. */
  readonly keepDims?: boolean;
}

/** Multiplies the input, read as rows of `depth` elements, by weights of `[units, depth]`. */
export const fullyConnected = defineOpenOperator(
  "fullyConnected",
  ["input", "weights", "bias?"],
  (trace, [input, given, bias], options: FullyConnectedOptions) => {
    const weights = pinned(given);
    requireRank("the weights", weights, 2);
    const [units, depth] = weights.shape;
    const rows = depth && quotient(countOf(input.shape), depth);
    const isWhole = depth > 0 && equal(times(rows, depth), countOf(input.shape));
    if (!isWhole || (options.keepDims && !equal(input.shape.at(-1) ?? 0, depth))) {
      throw invalidShape(`the input ${showShape(input.shape)} has no rows of the weights' ${depth} elements`);
    }
    const sums = (input: Operand, zeroPoint: number, bias?: Operand): Operand =>
      convolve(trace, { input, filter: weights, zeroPoint, bias, slides: [] });
    const matrix = reshaped(input, [rows, depth]);
    const output = applyLinear(
      trace,
      { input: matrix, weights, bias, channelAxis: 0, depth, independentAxes: 1, takesBytes: true, sums },
      options,
    );
    return options.keepDims ? reshaped(output, input.shape.with(-1, units)) : output;
  },
  {
    bands: ([, weights, bias]) => (weights?.shape.length === 2 && !bias ? [{ input: 1, axis: 0, outputAxis: -1 }] : []),
    options: ["keepDims", "activation"],
  },
);

/** The options of {@link matmul}. */
export interface MatmulOptions extends ActivationOptions {
  /** Swaps the last two axes of `a` first. */
  readonly transposeA?: boolean;
  /** Swaps the last two axes of `b` first. */
  readonly transposeB?: boolean;
  /** As in NumPy, a vector is a row on the left and a column on the right, and the result lacks that axis. */
  readonly takesVectors?: boolean;
}

/** Each row of the left operand gives a row of the result, and each column of the right one a column. */
function matmulBands([a, b]: readonly (TensorType | undefined)[], options: MatmulOptions): Banding[] {
  if (!a || !b || a.shape.length < 2 || b.shape.length < 2) return [];
  return [
    { input: 0, axis: a.shape.length - (options.transposeA ? 1 : 2), outputAxis: -2 },
    { input: 1, axis: b.shape.length - (options.transposeB ? 2 : 1), outputAxis: -1 },
  ];
}

function multiplyStacks(trace: Trace, given: Operand, b: Operand, options: MatmulOptions): Operand {
  requireRank("a", given, 2, Infinity);
  requireRank("b", b, 2, Infinity);
  const axes = [...given.shape.keys()];
  const a = options.transposeA ? permute(trace, given, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]) : given;
  const transposed = options.transposeB === true;
  const channelAxis = b.shape.length - (transposed ? 2 : 1);
  // Both depths are equal. Where weights fix theirs, integer products need not allow for a far greater one.
  const depth = b.shape[b.shape.length - (transposed ? 1 : 2)];
  if (!equal(a.shape[a.shape.length - 1], depth)) {
    throw invalidShape(`the inner dimensions of ${showShape(given.shape)} and ${showShape(b.shape)} differ`);
  }
  const stackA = a.shape.slice(0, -2);
  const stack = broadcast(stackA, b.shape.slice(0, -2));
  const sums = (a: Operand, zeroPoint: number): Operand => multiplyMatrices(trace, { a, b, transposed, zeroPoint });
  const input = reshaped(a, [...stack.slice(stackA.length).map(() => 1), ...a.shape]);
  if (a.dtype === "int8" && b.dtype === "int8" && options.output?.dtype === "int32" && !options.activation) {
    return sums(
      map(trace, [input], { dtype: "int16" }, (x) => x, { overflow: "none" }),
      0,
    );
  }
  return applyLinear(
    trace,
    { input, weights: b, channelAxis, depth, independentAxes: stack.length + 1, sums },
    options,
  );
}

/**
 * The matrix product over the last two axes. The axes before them are broadcast together.
 * With an `output` of int32, int8 inputs give the sums of the integers as they are stored.
 */
export const matmul = defineOpenOperator(
  "matmul",
  ["a", "b"],
  (trace, [a, b], options: MatmulOptions) => {
    const multiply = (a: Operand, b: Operand): Operand => multiplyStacks(trace, a, b, options);
    return options.takesVectors ? withVectorsAsMatrices(a, b, options, multiply) : multiply(a, b);
  },
  { options: ["transposeA", "transposeB", "takesVectors", "activation"], bands: matmulBands },
);
