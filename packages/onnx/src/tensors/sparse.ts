import {
  byteLength,
  bytesOf,
  elementCount,
  quote,
  stridesOf,
  type Tensor,
  typeInfo,
  zeros,
} from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { SPARSE_TENSOR } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import type { FindExternal } from "./external.ts";
import { type Constant, readTensor } from "./read-tensor.ts";
import { checkRank } from "./types.ts";

/** Reads a `SparseTensorProto` as a dense constant. Its indices are positions, or a row of coordinates for each value. */
export function readSparseTensor(message: Message, find: FindExternal, spend: (bytes: number) => void): Constant {
  const [values, indices] = [SPARSE_TENSOR.values, SPARSE_TENSOR.indices].map((field) => {
    const part = message.message(field);
    if (!part) throw damaged("a sparse tensor lacks its values or its indices");
    return readTensor(part, find);
  });
  const { name, dtype } = values;
  if (dtype === "string") throw new Unsupported("sparse strings");
  const shape = checkRank(message.integers(SPARSE_TENSOR.dims));
  const count = elementCount(values.shape);
  const sizes = indices.shape.length === 1 ? [elementCount(shape)] : shape;
  const fits = indices.dtype === "int64" && elementCount(indices.shape) === count * sizes.length;
  message.cursor.budget.spend(byteLength(indices));
  const coordinates = fits ? Float64Array.from(indices.read().data as BigInt64Array, Number) : Float64Array.of(-1);
  const isInside = coordinates.every((at, i) => at >= 0 && at < sizes[i % sizes.length]);
  if (!isInside || !shape.every((size) => size >= 0 && Number.isSafeInteger(size))) {
    throw damaged(`the indices of the sparse tensor ${quote(name)} do not fit it`);
  }
  spend(byteLength({ dtype, shape }));
  const read = (): Tensor => {
    const dense = zeros(dtype, shape);
    const [from, to, strides, { bytes }] = [bytesOf(values.read()), bytesOf(dense), stridesOf(sizes), typeInfo(dtype)];
    for (let i = 0; i < count; i++) {
      const position = strides.reduce((sum, stride, axis) => sum + stride * coordinates[i * sizes.length + axis], 0);
      to.set(from.subarray(i * bytes, (i + 1) * bytes), position * bytes);
    }
    return dense;
  };
  return { name, dtype, shape, read };
}
