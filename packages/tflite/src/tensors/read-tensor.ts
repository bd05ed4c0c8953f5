import { graphLimits } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { checkShape, type DataType, elementCount, KernletError, quote, typeOf } from "@kernlet/tensor-types";
import { itemAt, unsupported, within } from "../errors.ts";
import { QUANTIZATION, TENSOR } from "../format/fields.ts";
import type { Table } from "../format/flatbuffer.ts";
import { denseReader } from "./dense.ts";
import { blockwise, type FileTensor, int2Reader, rowwise } from "./packed.ts";
import { BLOCKWISE_DETAILS, readQuantization } from "./quantization.ts";
import { sparseReader } from "./sparse.ts";

/** The data types by their code. Complex128 is left out. Resources and variants are handles. */
const TYPES: readonly (DataType | "handle" | undefined)[] = [
  "float32",
  "float16",
  "int32",
  "uint8",
  "int64",
  "string",
  "bool",
  "int16",
  "complex64",
  "int8",
  "float64",
  undefined,
  "uint64",
  "handle",
  "handle",
  "uint32",
  "uint16",
  "int4",
  "bfloat16",
  "int4",
];
const VARIANT = 14;
/** Constants of this type are read as int4. */
const INT2 = 19;

/** Where a tensor's contents come from: the subgraph's caller, an operator, the last run, or else the file. */
export type Origin = "input" | "operator" | "state" | "file";

/** The data type of a `TensorType` code. */
function dataType(code: number): DataType {
  const dtype = TYPES[code];
  if (!dtype) throw unsupported(`tensor type ${code}`);
  return dtype === "handle" ? "string" : dtype;
}

function bytesOf(table: Table, buffers: readonly Bytes[]): Bytes {
  if (table.int32(TENSOR.externalBuffer) !== 0) {
    const problem =
      "the weights are in another file (an external buffer): convert the model with its weights inside it";
    throw new KernletError("UnsupportedModel", problem);
  }
  // Buffer 0 stands for no data, even in a file without buffers.
  const buffer = table.int32(TENSOR.buffer);
  return buffer === 0 ? new Uint8Array() : itemAt(buffers, buffer, "buffer");
}

function readContents(table: Table, buffers: readonly Bytes[], origin: Origin, name: string): Omit<FileTensor, "name"> {
  const code = table.byte(TENSOR.type);
  const dtype = dataType(code);
  if (TYPES[code] === "handle") {
    const isStored = code === VARIANT && origin === "file" && buffers[table.int32(TENSOR.buffer)]?.length > 0;
    if (isStored) throw unsupported("a constant tensor list, or other variant,");
    return { dtype, shape: [] };
  }

  const shape = table.numbers(TENSOR.shape);
  if (shape.length > graphLimits.rank) {
    throw new KernletError("LimitExceeded", `rank ${shape.length} is over the limit of ${graphLimits.rank}`);
  }
  const parameters = table.table(TENSOR.quantization);
  const type = typeOf({ dtype, shape, quantization: readQuantization(parameters, dtype, shape) });
  const hasBlocks = dtype.includes("int") && parameters.byte(QUANTIZATION.details) === BLOCKWISE_DETAILS;
  if (hasBlocks || code === INT2) {
    if (origin !== "file" || table.has(TENSOR.sparsity))
      throw unsupported("int2 or blockwise quantization, but for dense weights,");
    const bytes = bytesOf(table, buffers);
    checkShape(shape);
    const own = { name, ...type, read: code === INT2 ? int2Reader(type, bytes) : denseReader(table.file, type, bytes) };
    const details = hasBlocks && parameters.union(QUANTIZATION.details, BLOCKWISE_DETAILS);
    return { ...own, packed: details ? blockwise(own, bytes, code === INT2, details) : rowwise(own, bytes) };
  }
  if (origin === "state") return { ...type, shape: checkShape(shape) };

  const bytes = bytesOf(table, buffers);
  const isSparse = table.has(TENSOR.sparsity);
  if (origin !== "input" && (bytes.length > 0 || (origin === "file" && (isSparse || elementCount(shape) === 0)))) {
    checkShape(shape);
    const read = isSparse
      ? sparseReader(table.table(TENSOR.sparsity), type, bytes)
      : denseReader(table.file, type, bytes);
    return { ...type, read };
  }

  // Files from before `has_rank` write a scalar in just the same way.
  if (origin === "input" && shape.length === 0 && !table.bool(TENSOR.hasRank)) return { ...type, anyRank: true };
  const signature = table.numbers(TENSOR.shapeSignature);
  const dynamic = shape.map((size, axis) => (signature.length === shape.length && signature[axis] === -1 ? -1 : size));
  if (origin !== "input" || !dynamic.includes(-1)) return { ...type, shape: dynamic };
  return { ...type, shape: dynamic, exampleShape: checkShape(shape.map((size) => (size === -1 ? 1 : size))) };
}

/** A tensor of the file as a value. A constant's data is checked now, and decoded when it is asked for. */
export function readTensor(table: Table, buffers: readonly Bytes[], origin: Origin): FileTensor {
  const name = table.string(TENSOR.name);
  return within(
    () => `tensor ${quote(name)}`,
    () => ({ name, ...readContents(table, buffers, origin, name) }),
  );
}
