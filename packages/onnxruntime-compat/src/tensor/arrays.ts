// The arrays that hold each type, and the checks of what a tensor is made from.
import { KernletError, type TensorType } from "kernlet";
import type { Tensor } from "./public.ts";

export type NumericData = Exclude<Tensor.DataType, string[]>;

interface ArrayClass {
  readonly name: string;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): NumericData;
  from(values: readonly unknown[]): NumericData;
}

/** An array by itself is of the first type here that takes it. */
const ARRAY_NAMES: Readonly<Record<string, string>> = {
  float32: "Float32Array",
  float64: "Float64Array",
  int8: "Int8Array",
  int16: "Int16Array",
  int32: "Int32Array",
  int64: "BigInt64Array",
  uint8: "Uint8Array",
  uint16: "Uint16Array",
  uint32: "Uint32Array",
  uint64: "BigUint64Array",
  float16: "Float16Array",
  bool: "Uint8Array",
  int4: "Uint8Array",
  uint4: "Uint8Array",
};

/** The second class that a type takes, and views as its own. */
const SAME_BITS: Readonly<Record<string, string>> = { float16: "Uint16Array", int4: "Int8Array" };

export function isType(type: string): type is Tensor.Type {
  return type === "string" || Object.hasOwn(ARRAY_NAMES, type);
}

export function isPacked(type: string): boolean {
  return type === "int4" || type === "uint4";
}

/** It is looked up late, since a program may bring its own `Float16Array`. */
function classOf(type: Tensor.Type): ArrayClass {
  return Reflect.get(globalThis, ARRAY_NAMES[type]) ?? Uint16Array;
}

/** The array of a numeric type over some bytes. */
export function viewOf(type: Tensor.Type, bytes: ArrayBuffer): NumericData {
  return new (classOf(type))(bytes);
}

/** What a numeric tensor takes in a model's memory. */
export function byteSize({ dtype, shape }: TensorType): number {
  const bits = Math.max(8, Number(/\d+/.exec(dtype)));
  return shape.reduce((product, size) => product * size, bits / 8);
}

/** The name of an array's class. Unlike `instanceof`, it holds for arrays of other realms, as under Jest. */
function kindOf(data: unknown): string {
  return Object.prototype.toString.call(data).slice("[object ".length, -1);
}

function wrongType(problem: string): KernletError {
  return new KernletError("InvalidType", problem);
}

/** The type of data that is given without one. */
export function impliedType(data: unknown): Tensor.Type {
  const plain: Partial<Record<string, Tensor.Type>> = { string: "string", boolean: "bool" };
  const kind = kindOf(data).replace("Clamped", "");
  const type = Array.isArray(data)
    ? plain[typeof data[0]]
    : Object.keys(ARRAY_NAMES).find((name) => ARRAY_NAMES[name] === kind);
  if (type) return type as Tensor.Type;
  throw wrongType("a tensor needs its type, unless its data is a typed array, strings or booleans");
}

function fromPlain(type: Tensor.Type, values: readonly unknown[]): NumericData {
  const array = classOf(type);
  if (isPacked(type) || array.name !== ARRAY_NAMES[type]) {
    throw wrongType(`a ${type} tensor takes its bits as ${array.name}, and no plain array`);
  }
  try {
    return array.from(type.endsWith("int64") ? values.map((value) => BigInt(value as number)) : values);
  } catch (cause) {
    throw new KernletError("InvalidValue", `a value does not fit a ${type} tensor: ${cause}`, { cause });
  }
}

/** The array that a tensor of this type holds for what it is given. */
export function dataOf(type: string, given: unknown): Tensor.DataType {
  if (!isType(type)) throw wrongType(`there is no tensor type ${JSON.stringify(type)}`);
  if (Array.isArray(given)) return type === "string" ? given : fromPlain(type, given);
  if (type === "string") throw wrongType("a string tensor takes an array of strings");
  const [array, kind, data] = [classOf(type), kindOf(given), given as NumericData];
  if (kind === array.name) return data;
  if (type === "uint8" && kind === "Uint8ClampedArray") return new Uint8Array(data as Uint8Array);
  if (kind === SAME_BITS[type]) return new array(data.buffer, data.byteOffset, data.length);
  throw wrongType(`a ${type} tensor takes ${array.name}, not ${kind}`);
}

/** The number of elements in a tensor of these dimensions, which any data must have too. */
export function sizeOf(type: Tensor.Type, dims: unknown, data?: Tensor.DataType): number {
  if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    throw new KernletError("InvalidShape", "a tensor's dims must be an array of whole numbers from 0 up");
  }
  const size: number = dims.reduce((product, next) => product * next, 1);
  if (!data || data.length === size || (isPacked(type) && data.length === Math.ceil(size / 2))) return size;
  throw new KernletError(
    "InvalidShape",
    `dims [${dims.join(", ")}] need ${size} values, and the data has ${data.length}`,
  );
}
