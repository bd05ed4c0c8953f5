import type { Bytes } from "@kernlet/graph/files";
import {
  byteLength,
  elementCount,
  formatType,
  PART_ELEMENTS,
  type ReadTensor,
  type Tensor,
  type TensorType,
  tensorFromBytes,
  typeInfo,
  unpackNibbles,
  unpackStringBytes,
  unpackStrings,
} from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";
import type { ModelFile } from "../format/model-file.ts";

/** Checks that `bytes` start with a tensor of this type, and returns the function that decodes it. */
export function denseReader(file: ModelFile, type: TensorType, bytes: Bytes): ReadTensor {
  const { dtype } = type;
  const count = elementCount(type.shape);
  if (dtype === "string") {
    if (count === 0) return () => ({ ...type, dtype, data: [] });
    file.spend(bytes.length);
    const packed = file.read(bytes);
    unpackStringBytes(packed, count);
    return () => ({ ...type, dtype, data: unpackStrings(packed, count) });
  }
  const needed = dtype === "int4" ? Math.ceil(count / 2) : byteLength(type);
  if (bytes.length < needed) throw damaged(`${formatType(type)} needs ${needed} bytes, but has ${bytes.length}`);
  const own = (): Uint8Array => bytes.subarray(0, needed);
  if (dtype === "int4") return () => ({ ...type, dtype, data: unpackNibbles(dtype, own(), count) });
  if (dtype === "bool") return () => ({ ...type, dtype, data: own().map(Math.sign) });
  const width = typeInfo(dtype).bytes;
  const part = (start: number, end: number): Tensor =>
    tensorFromBytes({ dtype, shape: [end - start] }, bytes.subarray(start * width, end * width));
  return Object.assign(() => tensorFromBytes(type, own()), count > PART_ELEMENTS && { part });
}
