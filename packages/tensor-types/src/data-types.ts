import { KernletError, quote } from "./errors.ts";

/**
 * The array that holds each data type. 4-bit integers take one element each, small floats are bit patterns,
 * and a complex number is two neighbouring floats.
 */
export interface DataArrays {
  bool: Uint8Array;
  int4: Int8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint4: Uint8Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float8_e4m3fn: Uint8Array;
  float8_e5m2: Uint8Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  complex64: Float32Array;
  string: string[];
}

/** The name of a data type. */
export type DataType = keyof DataArrays;
/** A data type that is stored in a typed array. */
export type FixedSizeType = Exclude<DataType, "string">;
/** One of the 17 types whose element is a single real number. */
export type NumericType = Exclude<FixedSizeType, "complex64">;
/** Any typed array that a tensor can hold. */
export type TypedArray = DataArrays[FixedSizeType];

/** The constructor of the typed array `A`. */
export interface TypedArrayClass<A extends TypedArray = TypedArray> {
  new (length: number): A;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): A;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

/** What there is to know about a fixed-size data type. */
export interface TypeInfo<D extends FixedSizeType = FixedSizeType> {
  readonly kind: "bool" | "int" | "uint" | "float" | "complex";
  /** Bits that carry the value. */
  readonly bits: number;
  /** Bytes that one element takes in a tensor's `data`. */
  readonly bytes: number;
  readonly array: TypedArrayClass<DataArrays[D]>;
}

const TYPES: { readonly [D in FixedSizeType]: TypeInfo<D> } = {
  bool: { kind: "bool", bits: 1, bytes: 1, array: Uint8Array },
  int4: { kind: "int", bits: 4, bytes: 1, array: Int8Array },
  int8: { kind: "int", bits: 8, bytes: 1, array: Int8Array },
  int16: { kind: "int", bits: 16, bytes: 2, array: Int16Array },
  int32: { kind: "int", bits: 32, bytes: 4, array: Int32Array },
  int64: { kind: "int", bits: 64, bytes: 8, array: BigInt64Array },
  uint4: { kind: "uint", bits: 4, bytes: 1, array: Uint8Array },
  uint8: { kind: "uint", bits: 8, bytes: 1, array: Uint8Array },
  uint16: { kind: "uint", bits: 16, bytes: 2, array: Uint16Array },
  uint32: { kind: "uint", bits: 32, bytes: 4, array: Uint32Array },
  uint64: { kind: "uint", bits: 64, bytes: 8, array: BigUint64Array },
  float8_e4m3fn: { kind: "float", bits: 8, bytes: 1, array: Uint8Array },
  float8_e5m2: { kind: "float", bits: 8, bytes: 1, array: Uint8Array },
  float16: { kind: "float", bits: 16, bytes: 2, array: Uint16Array },
  bfloat16: { kind: "float", bits: 16, bytes: 2, array: Uint16Array },
  float32: { kind: "float", bits: 32, bytes: 4, array: Float32Array },
  float64: { kind: "float", bits: 64, bytes: 8, array: Float64Array },
  complex64: { kind: "complex", bits: 64, bytes: 8, array: Float32Array },
};

/** The 17 numeric types: bool, the integers, then the floats. */
export const numericTypes: readonly NumericType[] = /* @__PURE__ */ Object.keys(TYPES).filter(
  (name): name is NumericType => name !== "complex64",
);

/** Whether `name` names a data type. */
export function isDataType(name: unknown): name is DataType {
  return typeof name === "string" && (name === "string" || Object.hasOwn(TYPES, name));
}

/**
 * Describes a data type.
 * @throws `InvalidType` for `"string"`, which has no fixed size, and for an unknown name.
 */
export function typeInfo<D extends DataType>(dtype: D): TypeInfo<D & FixedSizeType> {
  if (!Object.hasOwn(TYPES, dtype)) {
    throw new KernletError("InvalidType", `expected a fixed-size data type, got ${quote(String(dtype))}`);
  }
  return TYPES[dtype as D & FixedSizeType];
}

/**
 * The least and greatest value of bool or an integer type. For 64-bit types they are the nearest doubles.
 * @throws `InvalidType` for any other type.
 */
export function integerRange(dtype: DataType): readonly [min: number, max: number] {
  const { kind, bits } = typeInfo(dtype);
  if (kind === "int") return [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1];
  if (kind === "uint" || kind === "bool") return [0, 2 ** bits - 1];
  throw new KernletError("InvalidType", `expected an integer type, got ${dtype}`);
}
