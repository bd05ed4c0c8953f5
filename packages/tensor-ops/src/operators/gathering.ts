import { elementCount, normalizeAxis } from "@kernlet/tensor-types";
import { check } from "../kernels/check.ts";
import { gatherRows } from "../kernels/gather.ts";
import { invalidArgument, requireShape, requireType } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";

/** The options of {@link gather}. */
export interface GatherOptions {
  /** 0 by default. */
  readonly axis?: number;
  /** How many leading axes the input and the indices share. 0 by default. */
  readonly batchDims?: number;
}

/** Picks slices along an axis. An index outside the axis, a negative one too, is an error. */
export const gather = movement("gather", ["input", "indices"], (trace, [input, indices], options: GatherOptions) => {
  requireType("the indices", indices, "int16", "int32", "int64");
  const { shape } = input;
  const axis = normalizeAxis(options.axis ?? 0, shape.length);
  const { batchDims: given = 0 } = options;
  const batchDims = given < 0 ? given + indices.shape.length : given;
  if (!Number.isInteger(batchDims) || batchDims < 0 || batchDims > Math.min(axis, indices.shape.length)) {
    throw invalidArgument(`batchDims ${given} does not fit axis ${axis} and indices of rank ${indices.shape.length}`);
  }
  const picks = indices.shape.slice(batchDims);
  requireShape("the indices", indices, [...shape.slice(0, batchDims), ...picks]);
  const rows = shape[axis];
  check(trace, indices, (index) => index.lt(0).or(index.ge(rows)), {
    code: "IndexOutOfRange",
    message: `index {} is outside an axis of size ${rows}`,
  });
  const [batches, outer, inner] = [shape.slice(0, batchDims), shape.slice(batchDims, axis), shape.slice(axis + 1)].map(
    elementCount,
  );
  return gatherRows(trace, input, indices, { batches, outer, rows, inner }, shape.toSpliced(axis, 1, ...picks));
});
