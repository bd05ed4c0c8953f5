import type { Bytes } from "@kernlet/graph/files";
import {
  byteLength,
  bytesOf,
  elementCount,
  formatShape,
  type Shape,
  stridesOf,
  type Tensor,
  type TensorType,
  typeInfo,
  zeros,
} from "@kernlet/tensor-types";
import { damaged, unsupported } from "../errors.ts";
import { SPARSE_LEVEL, SPARSITY } from "../format/fields.ts";
import type { Table } from "../format/flatbuffer.ts";
import { denseReader } from "./dense.ts";

type Indices = Int32Array | Uint16Array | Uint8Array;

/** One loop of the nest that visits the stored values: over an axis, or within a block of one. */
interface Level {
  readonly size: number;
  /** Elements of the dense tensor between neighbours. */
  readonly stride: number;
  /** If compressed: under entry `i` of the level above lie the positions `indices[segments[i]..segments[i + 1]]`. */
  readonly compressed?: { readonly segments: Indices; readonly indices: Indices };
}

function readIndices(level: Table, field: number): Indices {
  const dtype = (["int32", "uint16", "uint8"] as const)[level.byte(field) - 1];
  if (!dtype) throw damaged("a compressed axis lacks its indices");
  return level.table(field + 1).array(0, dtype);
}

function readLevels(sparsity: Table, shape: Shape): Level[] {
  const rank = shape.length;
  const order = sparsity.numbers(SPARSITY.traversalOrder);
  const blockMap = sparsity.numbers(SPARSITY.blockMap);
  const tables = sparsity.tables(SPARSITY.levels);
  const misfit = (): Error => damaged(`the sparse layout does not fit the shape ${formatShape(shape)}`);
  const depth = rank + blockMap.length;
  if (depth > 2 * rank || order.length !== depth || tables.length !== depth) throw misfit();
  // The order lists each axis, and then each block.
  if (!order.every((_, id) => order.includes(id) && order.indexOf(id) < rank === id < rank)) throw misfit();

  const sizes = [...shape];
  const strides = stridesOf(shape);
  const levels: Level[] = [];
  // From the inside out, so that blocks take their share of an axis first.
  for (let position = depth - 1; position >= 0; position--) {
    const table = tables[position];
    const format = table.byte(SPARSE_LEVEL.format);
    const declared = table.int32(SPARSE_LEVEL.size);
    const axis = position < rank ? order[position] : blockMap[order[position] - rank];
    const size = position < rank ? sizes[axis] : declared;
    if (format > 1 || size < 1 || sizes[axis] % size !== 0 || (format === 0 && declared !== size)) throw misfit();
    const compressed = format
      ? { segments: readIndices(table, SPARSE_LEVEL.segments), indices: readIndices(table, SPARSE_LEVEL.indices) }
      : undefined;
    levels.unshift({ size, stride: strides[axis], compressed });
    sizes[axis] /= size;
    strides[axis] *= size;
  }
  return levels;
}

/** Checks a level's indices, and returns how many entries it has under the `parents` entries of the level above. */
function countEntries(parents: number, { size, compressed }: Level): number {
  if (!compressed) return parents * size;
  const { segments, indices } = compressed;
  const isSound =
    segments.length === parents + 1 &&
    segments[0] === 0 &&
    segments[parents] === indices.length &&
    segments.every((start, index) => index === 0 || start >= segments[index - 1]) &&
    indices.every((index) => index >= 0 && index < size);
  if (!isSound) throw damaged("the segments or indices of a sparse tensor are out of range");
  return indices.length;
}

function scatter(levels: readonly Level[], width: number, stored: Uint8Array, dense: Uint8Array): void {
  const visit = (depth: number, entry: number, offset: number): void => {
    const { size, stride, compressed } = levels[depth];
    const start = compressed ? compressed.segments[entry] : entry * size;
    const end = compressed ? compressed.segments[entry + 1] : start + size;
    for (let child = start; child < end; child++) {
      const at = offset + stride * (compressed ? compressed.indices[child] : child - start);
      if (depth + 1 < levels.length) visit(depth + 1, child, at);
      else for (let byte = 0; byte < width; byte++) dense[at * width + byte] = stored[child * width + byte];
    }
  };
  visit(0, 0, 0);
}

/** Checks a sparse tensor whose stored values are `bytes`, and returns the function that makes it dense. */
export function sparseReader(sparsity: Table, type: TensorType, bytes: Bytes): () => Tensor {
  const { dtype, shape, quantization } = type;
  if (elementCount(shape) === 0 || shape.length === 0) return denseReader(sparsity.file, type, bytes);
  if (dtype === "string") throw unsupported("a sparse tensor of strings");
  sparsity.file.imply(byteLength(type));
  const levels = readLevels(sparsity, shape);
  const readStored = denseReader(sparsity.file, { dtype, shape: [levels.reduce(countEntries, 1)] }, bytes);
  return () => {
    const dense = zeros(dtype, shape, quantization);
    scatter(levels, typeInfo(dtype).bytes, bytesOf(readStored()), bytesOf(dense));
    return dense;
  };
}
