import { type DataArrays, type DataType, type FixedSizeType, isDataType, typeInfo } from "./data-types.ts";
import { KernletError, quote } from "./errors.ts";
import { checkQuantization, type Quantization } from "./quantization.ts";
import { checkShape, elementCount, formatShape, type Shape } from "./shapes.ts";

/** Everything about a tensor but its values. */
export interface TensorType<D extends DataType = DataType> {
  readonly dtype: D;
  readonly shape: Shape;
  readonly quantization?: Quantization;
}

/** Values in row-major order, with their type and shape. Checking `dtype` narrows `data`. */
export type Tensor<D extends DataType = DataType> = D extends DataType
  ? TensorType<D> & { readonly data: DataArrays[D] }
  : never;

/** A tensor's type as messages show it: `float32[1, 10]`. */
export function formatType({ dtype, shape }: TensorType): string {
  return dtype + formatShape(shape);
}

/** The bytes that the `data` of such a tensor takes. */
export function byteLength({ dtype, shape }: TensorType): number {
  return elementCount(shape) * typeInfo(dtype).bytes;
}

/** A copy of `type` with nothing else in it, such as a tensor's data. */
export function typeOf<D extends DataType>({ dtype, shape, quantization }: TensorType<D>): TensorType<D> {
  return quantization ? { dtype, shape, quantization } : { dtype, shape };
}

/** The class name of a typed array. Unlike `instanceof`, it holds across realms and for Node's `Buffer`. */
function className(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function checkData(dtype: DataType, data: unknown): DataArrays[DataType] {
  if (dtype === "string") {
    if (Array.isArray(data) && data.findIndex((item) => typeof item !== "string") < 0) return data;
    throw new KernletError("InvalidType", "string data must be an array of strings");
  }
  const { array } = typeInfo(dtype);
  const given = data instanceof array ? undefined : className(data);
  if (given === undefined || given === array.name) return data as DataArrays[DataType];
  if ((dtype === "float16" && given === "Float16Array") || (dtype === "uint8" && given === "Uint8ClampedArray")) {
    const { buffer, byteOffset, length } = data as Uint8Array;
    return new array(buffer, byteOffset, length);
  }
  throw new KernletError("InvalidType", `${dtype} data must be ${array.name}, got ${given}`);
}

/**
 * Checks that `value` is a well-formed tensor and returns it, sharing its memory.
 * A `Float16Array` (for float16) or `Uint8ClampedArray` (for uint8) comes back as the type's usual array.
 * @throws `InvalidType`, `InvalidShape` or `InvalidQuantization`.
 */
export function checkTensor(value: unknown): Tensor {
  const { dtype, shape, data, quantization } = (value ?? {}) as Partial<Tensor>;
  if (!isDataType(dtype)) {
    const got = dtype === undefined ? className(value) : `the unknown dtype ${quote(String(dtype))}`;
    throw new KernletError("InvalidType", `expected a tensor { dtype, shape, data }, got ${got}`);
  }
  const checked = { dtype, shape: checkShape(shape), data: checkData(dtype, data) } as Tensor;
  const needed = elementCount(checked.shape) * (dtype === "complex64" ? 2 : 1);
  if (checked.data.length !== needed) {
    throw new KernletError("InvalidShape", `${formatType(checked)} needs ${needed} values, got ${checked.data.length}`);
  }
  if (!quantization) return checked;
  // This runs for every input of every model run, and a spread here would cost more than all the checks.
  return { dtype, shape, data: checked.data, quantization: checkQuantization(quantization, checked.shape) } as Tensor;
}

/** An engine that runs out of heap aborts instead of throwing, so plain arrays need a limit of their own. */
const MOST_STRINGS = 33_554_432;

function allocate(dtype: DataType, length: number): DataArrays[DataType] {
  try {
    if (dtype === "string" && length > MOST_STRINGS) throw new RangeError(`the limit is ${MOST_STRINGS} strings`);
    return dtype === "string" ? new Array<string>(length).fill("") : new (typeInfo(dtype).array)(length);
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new KernletError("OutOfMemory", `cannot allocate ${length} ${dtype} values`, { cause });
  }
}

/**
 * A new tensor of zero bytes, or of up to 2^25 empty strings.
 * @throws `OutOfMemory` if it cannot be allocated.
 */
export function zeros<D extends DataType>(dtype: D, shape: Shape, quantization?: Quantization): Tensor<D> {
  const data = allocate(dtype, elementCount(checkShape(shape)) * (dtype === "complex64" ? 2 : 1));
  return checkTensor({ dtype, shape, data, quantization }) as Tensor<D>;
}

/** What {@link tensor} takes as the values of a `D` tensor. */
export type TensorValues<D extends DataType> = D extends "string"
  ? readonly string[]
  : DataArrays[D] | readonly (number | bigint | boolean)[];

function fromList(dtype: FixedSizeType, values: readonly (number | bigint | boolean)[]): DataArrays[DataType] {
  const { array, kind, bits } = typeInfo(dtype);
  const data = new array(values.length);
  const isFloat = kind === "complex" || (kind === "float" && bits >= 32);
  const wrap = kind === "int" ? BigInt.asIntN : BigInt.asUintN;
  const least = kind === "int" ? -(2 ** (bits - 1)) : 0;
  const fits = (value: number | bigint | boolean): boolean => {
    if (isFloat && typeof value !== "bigint") return true;
    if (typeof value === "number") return Number.isInteger(value) && value >= least && value < least + 2 ** bits;
    // A bigint that no double holds exactly would be rounded twice on its way to a float.
    return (
      Number.isInteger(Number(value)) && BigInt(value) === (isFloat ? BigInt(Number(value)) : wrap(bits, BigInt(value)))
    );
  };
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    const isNumeric = typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
    if (!isNumeric || !fits(value)) {
      throw new KernletError("InvalidValue", `${quote(String(value))} at index ${index} is not a ${dtype} value`);
    }
    data[index] = bits === 64 && !isFloat ? BigInt(value) : Number(value);
  }
  return data;
}

/**
 * Makes a checked tensor. A typed array is shared; a plain array is copied, and each integer must fit the type.
 * Floats of under 32 bits need a typed array of bit patterns: `@kernlet/convert` makes one from numbers.
 * @throws `InvalidType`, `InvalidShape`, `InvalidValue` or `InvalidQuantization`.
 */
export function tensor<D extends DataType>(
  dtype: D,
  shape: Shape,
  values: TensorValues<D>,
  quantization?: Quantization,
): Tensor<D> {
  let data: unknown = values;
  if (Array.isArray(values)) {
    if (dtype === "string") data = [...values];
    else if (typeInfo(dtype).kind !== "float" || typeInfo(dtype).bits >= 32) data = fromList(dtype, values);
  }
  return checkTensor({ dtype, shape, data, quantization }) as Tensor<D>;
}

/**
 * A tensor's data as bytes, sharing its memory.
 * @throws `InvalidType` for strings, which `packStrings` lays out.
 */
export function bytesOf({ data }: Tensor): Uint8Array {
  if (Array.isArray(data)) throw new KernletError("InvalidType", "a string tensor has no bytes until it is packed");
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/**
 * Reads little-endian bytes as a tensor. It shares their memory if they are aligned for the type, else copies them.
 * @throws `InvalidShape` if there are too few or too many.
 */
export function tensorFromBytes<D extends DataType>(type: TensorType<D>, bytes: Uint8Array): Tensor<D> {
  const { array } = typeInfo(type.dtype);
  checkShape(type.shape);
  if (bytes.length !== byteLength(type)) {
    throw new KernletError("InvalidShape", `${formatType(type)} needs ${byteLength(type)} bytes, got ${bytes.length}`);
  }
  const { buffer, byteOffset } = bytes.byteOffset % array.BYTES_PER_ELEMENT ? new Uint8Array(bytes) : bytes;
  const data = new array(buffer, byteOffset, bytes.length / array.BYTES_PER_ELEMENT);
  return { ...typeOf(type), data } as Tensor as Tensor<D>;
}

/** A tensor with the same type and values, in memory of its own. */
export function copyTensor<T extends Tensor>(source: T): T {
  if (Array.isArray(source.data)) return { ...source, data: [...source.data] };
  return tensorFromBytes(source, new Uint8Array(bytesOf(source))) as T;
}
