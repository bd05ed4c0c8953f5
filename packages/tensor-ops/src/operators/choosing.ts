import { KernletError, normalizeAxis } from "@kernlet/tensor-types";
import { groupRows } from "../host/equal-rows.ts";
import { selectBoxesByClass } from "../host/suppression.ts";
import { greatest } from "../kernels/top-k.ts";
import { map } from "../layout/map.ts";
import { requireSingle } from "../layout/moved.ts";
import { permute } from "../layout/permute.ts";
import { invalidArgument, requireRank, requireShape, requireSizes, requireType } from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import { atLeast } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { transpose } from "./permuting.ts";

/** Each slice takes some JavaScript objects. */
const MOST_GROUPED_SLICES = 2 ** 22;

function swapAxes(trace: Trace, input: Operand, first: number, second: number): Operand {
  return permute(trace, input, [...input.shape.keys()].with(first, second).with(second, first));
}

/** The options of {@link topAlong}. */
export interface TopAlongOptions {
  /** The last by default. */
  readonly axis?: number;
  /** Takes the least elements, least first. */
  readonly least?: boolean;
}

/** `topK` along any axis and from either end, with int64 indices. NaN is taken last. */
export const topAlong = defineOpenOperator(
  "topAlong",
  ["input", "k:sizes"],
  (trace, [input, k], options: TopAlongOptions) => {
    requireType("the input", input, "float32", "float64", "integer");
    requireSizes("k", k, 1, 0);
    const [axis, last] = [options.axis ?? -1, -1].map((at) => normalizeAxis(at, input.shape.length));
    const length = input.shape[axis];
    if (!atLeast(length, k[0])) throw invalidArgument(`cannot take the top ${k} of ${length} elements`);
    // Reverses the order of all values, and is its own inverse.
    const flip = (values: Operand): Operand =>
      options.least ? map(trace, [values], values, (x) => (x.element[0] === "f" ? x.neg() : x.not())) : values;
    const [values, columns] = greatest(trace, flip(swapAxes(trace, input, axis, last)), k[0]);
    const indices = map(trace, [columns], { dtype: "int64" }, (x) => x.to("i64"));
    return [swapAxes(trace, flip(values), axis, last), swapAxes(trace, indices, axis, last)] as const;
  },
  { options: ["axis", "least"] },
);

/** The options of {@link groupSlices}. */
export interface GroupSlicesOptions {
  /** 0 by default. */
  readonly axis?: number;
  /** The groups come in the order of their values, instead of as they first appear. */
  readonly sorted?: boolean;
}

/** Groups the equal slices along an axis. Gives each group's first slice, each slice's group and the groups' sizes, as int64. */
export const groupSlices = defineOperator(
  "groupSlices",
  ["input"],
  (trace, [input], { axis: given = 0, sorted = false }: GroupSlicesOptions) => {
    requireType("the input", input, "float32", "float64", "integer", "bool", "string");
    const axis = normalizeAxis(given, input.shape.length);
    const count = input.shape[axis];
    if (count > MOST_GROUPED_SLICES) {
      throw new KernletError("LimitExceeded", `expected at most ${MOST_GROUPED_SLICES} slices, got ${count}`);
    }
    const [slices] = transpose.on(trace, input, [axis, ...[...input.shape.keys()].toSpliced(axis, 1)]);
    const rows = reshaped(slices, [count, countOf(slices.shape.slice(1))]);
    const types = [-1, count, -1].map((size) => ({ dtype: "int64", shape: [size] }) as const);
    return trace.host(groupRows, [rows], { sorted }, types);
  },
  { options: ["axis", "sorted"] },
);

/**
 * Chooses the best boxes of `[batches, n, 4]` for each class, by scores of `[batches, classes, n]`: at most `limit`
 * that overlap by no more than one threshold, and score above the other. Gives an int64 row of batch, class and index
 * for each. A box is two opposite corners, or with `centered` its centre and its size.
 */
export const suppressByClass = defineOpenOperator(
  "suppressByClass",
  ["boxes", "scores", "limit", "overlapThreshold", "scoreThreshold?"],
  (trace, [boxes, scores, limit, ...given], { centered = false }: { readonly centered?: boolean }) => {
    const thresholds = given.filter((threshold) => threshold !== undefined);
    for (const input of [boxes, scores, ...thresholds]) requireType("each input but the limit", input, "float32");
    for (const setting of [limit, ...thresholds]) requireSingle("a limit or a threshold", setting);
    requireType("the limit", limit, "integer");
    requireRank("the scores", scores, 3);
    requireShape("the boxes", boxes, [scores.shape[0], scores.shape[2], 4]);
    const inputs = [boxes, scores, limit, ...thresholds];
    return trace.host(selectBoxesByClass, inputs, { centered }, [{ dtype: "int64", shape: [-1, 3] }])[0];
  },
  { options: ["centered"] },
);
