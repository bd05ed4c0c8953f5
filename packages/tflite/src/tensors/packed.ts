// Weights that stay packed: those with a scale for each block of a row, and those of 2 bits with one for each row.
import type { Value } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { elementCount, PART_ELEMENTS, type ReadTensor, type Tensor, typeInfo } from "@kernlet/tensor-types";
import { damaged, unsupported } from "../errors.ts";
import { BLOCKWISE } from "../format/fields.ts";
import type { Table } from "../format/flatbuffer.ts";

/** A matrix as the operators on blocks take it. */
export interface Packed {
  readonly bits: number;
  readonly blockSize: number;
  /** Uint8 of `[rows, bytes]`, in which the middle of each number's range stands for 0. */
  readonly weights: Value;
  /** The tensor that has the scales, or a value of `[rows, 1]`. */
  readonly scales: number | Value;
}

/** A tensor of the file. One that has blocks can be used in its `packed` form alone. */
export interface FileTensor extends Value {
  readonly packed?: Packed;
}

/** Flipping the sign bit of each number adds the middle of its range. */
const SIGN_BITS: Readonly<Record<number, number>> = { 2: 0xaa, 4: 0x88, 8: 0x80 };

function flipped(bytes: Uint8Array, signs: number): Uint8Array {
  const result = new Uint8Array(bytes.length);
  for (let at = 0; at < bytes.length; at++) result[at] = bytes[at] ^ signs;
  return result;
}

function weightsOf({ name, shape: [rows, depth] }: Value, bytes: Bytes, bits: number): Value {
  const type = { dtype: "uint8", shape: [rows, (depth * bits) / 8] } as const;
  const count = elementCount(type.shape);
  const part = (start: number, end: number): Tensor => ({
    dtype: "uint8",
    shape: [end - start],
    data: flipped(bytes.subarray(start, end), SIGN_BITS[bits]),
  });
  const read = (): Tensor => ({ ...part(0, count), shape: type.shape });
  return { name, ...type, read: Object.assign(read, count > PART_ELEMENTS && { part }) };
}

/** The packed form of a constant whose quantization has these `details`. */
export function blockwise(tensor: Value, bytes: Bytes, isInt2: boolean, details: Table): Packed {
  const { dtype, shape } = tensor;
  const [scales, zeroPoints, blockSize] = [BLOCKWISE.scales, BLOCKWISE.zeroPoints, BLOCKWISE.blockSize].map((field) =>
    details.int32(field),
  );
  const blockShape = details.numbers(BLOCKWISE.blockShape);
  const isPlain = zeroPoints < 0 && (blockShape.length === 0 || `${blockShape}` === `1,${blockSize}`);
  if (!isPlain || shape.length !== 2 || (dtype !== "int4" && dtype !== "int8") || blockSize % 16 !== 0) {
    throw unsupported(
      "blockwise quantization, but for a signed matrix with blocks of 16n in its rows and no zero points,",
    );
  }
  if (blockSize <= 0 || shape[1] % blockSize !== 0) throw damaged(`rows of ${shape[1]} have no blocks of ${blockSize}`);
  const bits = isInt2 ? 2 : typeInfo(dtype).bits;
  return { bits, blockSize, weights: weightsOf(tensor, bytes, bits), scales };
}

/** The packed form of a constant of 2 bits, if it is a matrix whose rows each have one scale. */
export function rowwise(tensor: Value, bytes: Bytes): Packed | undefined {
  const { name, shape, quantization } = tensor;
  if (shape.length !== 2 || shape[1] % 16 !== 0 || shape.includes(0) || !quantization || quantization.axis)
    return undefined;
  const { scale, zeroPoint } = quantization;
  if ([zeroPoint].flat().some(Boolean)) return undefined;
  const type = { dtype: "float32", shape: [shape[0], 1] } as const;
  const read = (): Tensor => ({
    ...type,
    data: typeof scale === "number" ? new Float32Array(shape[0]).fill(scale) : Float32Array.from(scale),
  });
  return { bits: 2, blockSize: shape[1], weights: weightsOf(tensor, bytes, 2), scales: { name, ...type, read } };
}

/** Reads numbers of 2 bits as int4, which holds them all. */
export function int2Reader({ shape, quantization }: Omit<Value, "name">, bytes: Bytes): ReadTensor {
  const count = elementCount(shape);
  const needed = Math.ceil(count / 4);
  if (bytes.length < needed) throw damaged(`${count} numbers of 2 bits need ${needed} bytes, but have ${bytes.length}`);
  return () => {
    const own = bytes.subarray(0, needed);
    const data = new Int8Array(count).map((_, i) => (own[i >> 2] << (30 - 2 * (i & 3))) >> 30);
    return { dtype: "int4", shape, quantization, data };
  };
}
