import {
  broadcastShapes,
  broadcastStrides,
  elementCount,
  formatShape,
  stridesOf,
  type TensorType,
} from "@kernlet/tensor-types";
import { map } from "../layout/map.ts";
import { type Edges, padWith } from "../layout/pad.ts";
import { permute } from "../layout/permute.ts";
import { invalidShape, requireRank } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import type { Banding } from "../operator/prepare.ts";
import { applyLinear } from "../quantization/linear.ts";
import type { ActivationOptions } from "../quantization/real.ts";
import { convolve } from "../schedules/convolution/convolve.ts";
import { depthEdges } from "../schedules/convolution/direct.ts";
import { multiply } from "../schedules/matmul/product.ts";
import { type Operand, reshaped } from "../trace/operand.ts";

/** The options of {@link fullyConnected}. */
export interface FullyConnectedOptions extends ActivationOptions {
  /** Keeps the input's leading axes instead of flattening them into rows. */
  readonly keepDims?: boolean;
}

/** Multiplies the input, read as rows of `depth` elements, by weights of `[units, depth]`. */
export const fullyConnected = defineOperator(
  "fullyConnected",
  ["input", "weights", "bias?"],
  (trace, [input, weights, bias], options: FullyConnectedOptions) => {
    requireRank("the weights", weights, 2);
    const [units, depth] = weights.shape;
    const rows = elementCount(input.shape) / depth;
    if (!Number.isInteger(rows) || (options.keepDims && input.shape.at(-1) !== depth)) {
      throw invalidShape(`the input ${formatShape(input.shape)} has no rows of the weights' ${depth} elements`);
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
  },
);

/** The options of {@link matmul}. */
export interface MatmulOptions extends ActivationOptions {
  /** Swaps the last two axes of `a` first. */
  readonly transposeA?: boolean;
  /** Swaps the last two axes of `b` first. */
  readonly transposeB?: boolean;
}

/** Each row of the left operand gives a row of the result, and each column of the right one a column. */
function matmulBands([a, b]: readonly (TensorType | undefined)[], options: MatmulOptions): Banding[] {
  if (!a || !b || a.shape.length < 2 || b.shape.length < 2) return [];
  return [
    { input: 0, axis: a.shape.length - (options.transposeA ? 1 : 2), outputAxis: -2 },
    { input: 1, axis: b.shape.length - (options.transposeB ? 2 : 1), outputAxis: -1 },
  ];
}

/**
 * The matrix product over the last two axes. The axes before them are broadcast together.
 * With an `output` of int32, int8 inputs give the sums of the integers as they are stored.
 */
export const matmul = defineOperator(
  "matmul",
  ["a", "b"],
  (trace, [given, b], options: MatmulOptions) => {
    requireRank("a", given, 2, Infinity);
    requireRank("b", b, 2, Infinity);
    const axes = [...given.shape.keys()];
    const a = options.transposeA ? permute(trace, given, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]) : given;
    const transposed = options.transposeB === true;
    const channelAxis = b.shape.length - (transposed ? 2 : 1);
    const [rows, depth] = a.shape.slice(-2);
    const columns = b.shape[channelAxis];
    if (b.shape.at(transposed ? -1 : -2) !== depth) {
      throw invalidShape(`the inner dimensions of ${formatShape(given.shape)} and ${formatShape(b.shape)} differ`);
    }
    const [stackA, stackB] = [a.shape.slice(0, -2), b.shape.slice(0, -2)];
    const stack = broadcastShapes(stackA, stackB);
    const count = elementCount(stackB);

    const sums = (input: Operand, zeroPoint: number): Operand => {
      const left = padWith(
        trace,
        input,
        input.shape.map((): Edges => [0, 0]).with(-1, depthEdges(trace, input, depth)),
        0,
      );
      const width = left.shape.at(-1) as number;
      const [fromA, fromB, toRows] = [
        broadcastStrides(stackA, stack),
        broadcastStrides(stackB, stack),
        stridesOf(stack),
      ];
      const batches = stack.map((size, axis) => ({
        size,
        left: fromA[axis] * rows * width,
        right: fromB[axis],
        row: toRows[axis] * rows,
        column: 0,
      }));
      return multiply(trace, {
        left,
        // Against one matrix, the whole stack is just more rows.
        rows: [{ size: count === 1 ? elementCount(stack) * rows : rows, stride: width }],
        batches: count === 1 ? [] : batches,
        depth: [{ size: width, stride: 1 }],
        right: { operand: b, zeroPoint, count, taps: 1, channels: depth, columns, transposed },
        shape: [...stack, rows, columns],
      });
    };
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
  },
  { bands: matmulBands },
);
