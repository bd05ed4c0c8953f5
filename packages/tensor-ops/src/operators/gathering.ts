import { normalizeAxis } from "@kernlet/tensor-types";
import { readRows } from "../host/read-rows.ts";
import { checkIndices } from "../kernels/check.ts";
import { gatherRows } from "../kernels/gather.ts";
import { type IndexOptions, positionsOf, requireIndices } from "../kernels/scatter.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidArgument, invalidShape, requireIntegers, requireRank, requireShape } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { atLeast, pin, plus, type Size } from "../sizes/arithmetic.ts";
import { countOf, pinAll, showShape } from "../sizes/shapes.ts";
import { constantValue, isConstant, isKnown, type Operand, partsOf, reshaped } from "../trace/operand.ts";

export type { IndexOptions };

/** The options of {@link gather}. */
export interface GatherOptions extends IndexOptions {
  /** 0 by default. */
  readonly axis?: number;
  /** How many leading axes the input and the indices share. 0 by default. */
  readonly batchDims?: number;
}

/** The place that one constant index names, if the pick can be a slice, which costs no step of its own. */
function onlyIndex(input: Operand, indices: Operand, axis: number, { fromEnd }: IndexOptions): Size | false {
  const isPlain = input.dtype !== "string" && input.dtype !== "int4" && input.quantization?.axis === undefined;
  if (!isPlain || !isConstant(indices) || countOf(indices.shape) !== 1) return false;
  const [index, size] = [Number(constantValue(indices).data[0]), input.shape[axis]];
  const place = index < 0 && fromEnd ? plus(size, index) : index;
  return atLeast(place, 0) && !atLeast(place, size) && place;
}

/**
 * Picks slices along an axis. An index outside the axis is an error, and without `fromEnd` so is a negative one.
 * Those of int4 may have an `output` of int8.
 */
export const gather = defineOpenOperator(
  "gather",
  ["input", "indices"],
  (trace, [input, indices], options: GatherOptions) => {
    requireIndices("the indices", indices);
    const { shape } = input;
    const axis = normalizeAxis(options.axis ?? 0, shape.length);
    const { batchDims: given = 0, fromEnd } = options;
    const batchDims = given < 0 ? given + indices.shape.length : given;
    if (!Number.isInteger(batchDims) || batchDims < 0 || batchDims > Math.min(axis, indices.shape.length)) {
      throw invalidArgument(`batchDims ${given} does not fit axis ${axis} and indices of rank ${indices.shape.length}`);
    }
    const picks = indices.shape.slice(batchDims);
    requireShape("the indices", indices, [...shape.slice(0, batchDims), ...picks]);
    const rows = shape[axis];
    const only = batchDims === 0 && onlyIndex(input, indices, axis, options);
    if (only !== false) {
      const slice = copyBlock(
        trace,
        input,
        shape.map((_, at) => (at === axis ? only : 0)),
        shape.with(axis, 1),
      );
      return reshaped(slice, shape.toSpliced(axis, 1, ...picks));
    }
    const part = shape.length === 2 && axis === 0 && !input.quantization && !isKnown(indices) && partsOf(input);
    if (part && trace.circumstances.leavesTables) {
      const { dtype } = input;
      const table = { dtype, shape: pinAll(shape), part, fromEnd };
      return trace.host(readRows, [indices], table, [{ dtype, shape: [...picks, shape[1]] }])[0];
    }
    checkIndices(trace, indices, rows, "index {} is outside an axis of size {}", fromEnd);
    const [batches, outer, inner] = [
      shape.slice(0, batchDims),
      shape.slice(batchDims, axis),
      shape.slice(axis + 1),
    ].map(countOf);
    // Each int4 lies in a byte of its own already.
    const widens = input.dtype === "int4" && options.output?.dtype === "int8";
    const table = widens ? { ...input, dtype: "int8" as const } : input;
    return gatherRows(
      trace,
      table,
      indices,
      { batches, outer, rows, inner, fromEnd },
      shape.toSpliced(axis, 1, ...picks),
    );
  },
  { options: ["axis", "batchDims", "fromEnd"] },
);

/** Picks the elements or slices whose leading coordinates, after any batch, lie along the last axis of `indices`. */
export const gatherNd = defineOpenOperator(
  "gatherNd",
  ["input", "indices"],
  (trace, [input, indices], { batchDims = 0, fromEnd }: Omit<GatherOptions, "axis">) => {
    requireIntegers("batchDims", [batchDims], 1, 0);
    requireRank("the indices", indices, batchDims + 1, Infinity);
    const depth = pin(indices.shape[indices.shape.length - 1]);
    const end = batchDims + depth;
    if (end > input.shape.length) throw invalidShape(`${depth} coordinates do not fit ${showShape(input.shape)}`);
    const [batch, sizes, slice] = [
      input.shape.slice(0, batchDims),
      input.shape.slice(batchDims, end),
      input.shape.slice(end),
    ];
    requireShape("the indices", indices, [...batch, ...indices.shape.slice(batchDims)]);
    const layout = { batches: countOf(batch), outer: 1, rows: countOf(sizes), inner: countOf(slice) };
    const positions = positionsOf(trace, indices, sizes, { fromEnd });
    return gatherRows(trace, input, positions, layout, [...indices.shape.slice(0, -1), ...slice]);
  },
  { options: ["batchDims", "fromEnd"] },
);
