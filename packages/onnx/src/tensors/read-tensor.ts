import { convert } from "@kernlet/convert";
import type { Value } from "@kernlet/graph";
import {
  byteLength,
  elementCount,
  formatType,
  PART_ELEMENTS,
  quote,
  type ReadTensor,
  type Tensor,
  type TensorType,
  tensor,
  tensorFromBytes,
  typeInfo,
  unpackNibbles,
} from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";
import { TENSOR } from "../format/fields.ts";
import type { Stored } from "../format/file.ts";
import type { Message } from "../format/message.ts";
import { externalBytes, type FindExternal, isExternal } from "./external.ts";
import { checkRank, dataTypeOf, workingType } from "./types.ts";

/** A constant up to this size is decoded once and kept. A larger one is read from the file whenever it is needed. */
const MOST_KEPT_BYTES = 1024;

/** A constant of the graph. */
export interface Constant extends Value {
  readonly read: ReadTensor;
}

/** The data that a tensor holds itself, laid out as raw data is. A small float lies among the integers as its bits. */
function storedOf(message: Message, { dtype }: TensorType): Stored {
  const raw = message.stored(TENSOR.raw);
  if (raw.length > 0) return raw;
  if (dtype === "float64") return message.storedFloats(TENSOR.doubles, 8);
  if (dtype === "float32" || dtype === "complex64") return message.storedFloats(TENSOR.floats, 4);
  const field = dtype === "int64" ? TENSOR.int64s : /^uint(32|64)$/.test(dtype) ? TENSOR.uint64s : TENSOR.int32s;
  return message.storedIntegers(field, typeInfo(dtype).bytes);
}

function decode(type: TensorType, bytes: Uint8Array): Tensor {
  const { dtype, shape } = type;
  if (dtype === "int4" || dtype === "uint4")
    return tensor(dtype, shape, unpackNibbles(dtype, bytes, elementCount(shape)));
  const stored = tensorFromBytes(type, dtype === "bool" ? bytes.map((byte) => Number(byte > 0)) : bytes);
  return workingType(dtype) === dtype ? stored : convert(stored as Tensor<"float16">, "float32");
}

/** Reads a `TensorProto`, in the type that the graph computes in. All damage is found now, and none by `read`. */
export function readTensor(message: Message, find: FindExternal, name = message.string(TENSOR.name)): Constant {
  const [dtype, shape] = [dataTypeOf(message.integer(TENSOR.dataType)), checkRank(message.integers(TENSOR.dims))];
  const type = { dtype, shape };
  const fault = (problem: string): Error => damaged(`the tensor ${quote(name)}, ${formatType(type)}, ${problem}`);
  if (!shape.every((size) => size >= 0 && Number.isSafeInteger(size))) throw fault("has no valid shape");
  if (dtype === "string") {
    const strings = message.strings(TENSOR.strings);
    if (strings.length !== elementCount(shape)) throw fault(`has ${strings.length} strings`);
    return { name, ...type, read: () => tensor("string", shape, strings) };
  }
  const needed = typeInfo(dtype).bits === 4 ? Math.ceil(elementCount(shape) / 2) : byteLength(type);
  const stored = isExternal(message) ? externalBytes(message, find, needed) : storedOf(message, type);
  if (stored.length !== needed) throw fault(`needs ${needed} bytes, and has ${stored.length}`);
  let kept: Tensor | undefined;
  const read = (): Tensor => {
    if (needed > MOST_KEPT_BYTES) return decode(type, stored.read());
    kept ??= decode(type, stored.read().slice());
    return kept;
  };
  const [{ bits, bytes }, readBytes] = [typeInfo(dtype), stored.part];
  if (readBytes && bits >= 8 && elementCount(shape) > PART_ELEMENTS) {
    const part = (start: number, end: number): Tensor =>
      decode({ dtype, shape: [end - start] }, readBytes(start * bytes, end * bytes));
    Object.assign(read, { part });
  }
  return { name, dtype: workingType(dtype), shape, read };
}
