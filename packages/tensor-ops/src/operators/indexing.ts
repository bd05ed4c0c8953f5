import type { Value } from "@kernlet/kerngen";
import { normalizeAxis } from "@kernlet/tensor-types";
import { checkIndices } from "../kernels/check.ts";
import { gatherRows } from "../kernels/gather.ts";
import { knownBlock } from "../kernels/known-block.ts";
import { countedFromStart, type IndexOptions, positionsOf, requireIndices, scatterRows } from "../kernels/scatter.ts";
import { sequence } from "../kernels/sequence.ts";
import { sizeList } from "../kernels/size-list.ts";
import { copyOf, mapViews } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { invalidArgument, invalidShape, requireRank, requireSameType, requireShape } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { atLeast, pin, times } from "../sizes/arithmetic.ts";
import { countOf, denseStrides, type Sizes, showShape } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, offsetOf, parallelRows } from "../trace/loops.ts";
import { newOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { denseOf, viewOf } from "../trace/views.ts";
import { floorMod } from "./arithmetic.ts";
import { broadcastTo } from "./filling.ts";

/** The options of {@link gatherElements}. */
export interface ElementOptions extends IndexOptions {
  /** 0 by default. */
  readonly axis?: number;
}

/** The options of {@link updateNd}. */
export interface UpdateOptions extends IndexOptions {
  /** How an update meets what is there. By default it replaces that, and the last of several wins. */
  readonly combine?: "replace" | "sum" | "product" | "max" | "min";
}

const COMBINE: Readonly<Record<string, (held: Value, update: Value) => Value>> = {
  sum: (held, update) => held.add(update),
  product: (held, update) => held.mul(update),
  max: (held, update) => update.ne(update).select(update, update.max(held)),
  min: (held, update) => update.ne(update).select(update, update.min(held)),
};

/** A copy of the input, with each row of `updates` combined into the row that `rows` names. */
function updated(trace: Trace, input: Operand, rows: Operand, updates: Operand, options: UpdateOptions): Operand {
  const { combine = "replace" } = options;
  requireSameType([input, updates]);
  if (combine !== "replace" && (!Object.hasOwn(COMBINE, combine) || input.dtype === "complex64")) {
    throw invalidArgument(`there is no "${combine}" of ${input.dtype}`);
  }
  return scatterRows(trace, copyOf(trace, denseOf(input)), rows, updates, (held, update) => {
    if (combine === "replace") return update;
    if (held.element !== "bool") return COMBINE[combine](held, update);
    return combine === "sum" || combine === "max" ? held.or(update) : held.and(update);
  });
}

/** For each index, the row-major position in `shape` of its own place, with the index as the coordinate along `axis`. */
function positionsAlong(trace: Trace, indices: Operand, shape: Sizes, options: ElementOptions): Operand {
  const axis = normalizeAxis(options.axis ?? 0, shape.length);
  requireIndices("the indices", indices);
  requireRank("the indices", indices, shape.length);
  if (indices.shape.some((size, at) => at !== axis && !atLeast(shape[at], size))) {
    throw invalidShape(`indices of ${showShape(indices.shape)} do not fit ${showShape(shape)}`);
  }
  checkIndices(trace, indices, shape[axis], "index {} is outside an axis of size {}", options.fromEnd);
  const positions = newOperand({ dtype: "int32", shape: indices.shape });
  trace.kernel({
    name: "positions",
    inputs: [indices],
    outputs: [positions],
    build(k, [source, result]) {
      const [rows, length] = [indices.shape.slice(0, -1), indexOf(indices.shape[shape.length - 1])];
      parallelRows(k, trace.target, countOf(rows), indices.shape[shape.length - 1], (row, inPieces) =>
        inPieces(1, (column) => {
          const own = row.mul(length).add(column);
          const index = countedFromStart(source.load(own).to("i32"), shape[axis]);
          result.store(own, offsetOf([...coordinatesOf(row, rows), column].with(axis, index), denseStrides(shape)));
        }),
      );
    },
  });
  return positions;
}

/** For each index, picks the element at the index's own place, but with the index as its coordinate along an axis. */
export const gatherElements = defineOpenOperator(
  "gatherElements",
  ["input", "indices"],
  (trace, [input, indices], options: ElementOptions) => {
    const layout = { batches: 1, outer: 1, rows: countOf(input.shape), inner: 1 };
    return gatherRows(trace, input, positionsAlong(trace, indices, input.shape, options), layout, indices.shape);
  },
  { options: ["axis", "fromEnd"] },
);

/** The input with `updates` at the elements that {@link gatherElements} would pick. */
export const updateElements = movement(
  "updateElements",
  ["input", "indices", "updates"],
  (trace, [input, indices, updates], options: ElementOptions & UpdateOptions) => {
    requireShape("the updates", updates, indices.shape);
    return updated(trace, input, positionsAlong(trace, indices, input.shape, options), updates, options);
  },
  { options: ["axis", "combine", "fromEnd"] },
);

/** The input with `updates` at the leading coordinates that lie along the last axis of `indices`. */
export const updateNd = movement(
  "updateNd",
  ["input", "indices", "updates"],
  (trace, [input, indices, updates], options: UpdateOptions) => {
    requireRank("the indices", indices, 1, Infinity);
    const depth = pin(indices.shape[indices.shape.length - 1]);
    requireRank("the input", input, depth, Infinity);
    requireShape("the updates", updates, [...indices.shape.slice(0, -1), ...input.shape.slice(depth)]);
    const [sizes, slice] = [input.shape.slice(0, depth), input.shape.slice(depth)];
    const block = (options.combine ?? "replace") === "replace" && knownBlock(indices, sizes);
    if (!block) return updated(trace, input, positionsOf(trace, indices, sizes, options), updates, options);
    requireSameType([input, updates]);
    const output = copyOf(trace, denseOf(input));
    const [offset, ...strides] = [block.offset, ...block.strides].map((rows) => times(rows, countOf(slice)));
    mapViews(trace, updates.shape, [viewOf(updates)], viewOf(output, [...strides, ...denseStrides(slice)], offset));
    return output;
  },
  { options: ["combine", "fromEnd"] },
);

/** The options of {@link updateSequences}. */
export interface UpdateSequencesOptions {
  /** The axis of the sequences, which is not the first. -2 by default. */
  readonly axis?: number;
  /** What runs past the end goes on at the start. By default that is an error. */
  readonly circular?: boolean;
}

/** The input with `update` written along an axis, from `starts[i]` on for entry `i` of the first axis, or else from 0. */
export const updateSequences = movement(
  "updateSequences",
  ["input", "update", "starts?"],
  (trace, [input, update, starts], options: UpdateSequencesOptions) => {
    const axis = normalizeAxis(options.axis ?? -2, input.shape.length);
    if (axis === 0) throw invalidArgument("axis 0 cannot hold both the sequences and the batch");
    requireShape("the update", update, input.shape.with(axis, update.shape[axis] ?? 1));
    let places = sequence(trace, "int64", update.shape[axis]);
    if (starts) {
      requireIndices("the starts", starts);
      const column = reshaped(starts, [input.shape[0], ...Array<number>(axis).fill(1)]);
      places = map(trace, [column, places], { dtype: "int64" }, (start, place) => start.to("i64").add(place));
    }
    if (options.circular) [places] = floorMod.on(trace, places, sizeList(trace, [input.shape[axis]]));
    [places] = broadcastTo.on(trace, places, sizeList(trace, update.shape.slice(0, axis + 1)));
    return updated(trace, input, positionsAlong(trace, places, input.shape.slice(0, axis + 1), { axis }), update, {});
  },
  { options: ["axis", "circular"] },
);
