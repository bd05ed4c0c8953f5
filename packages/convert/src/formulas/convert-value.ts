import type { Element, Value } from "@kernlet/kerngen";
import { type DataType, integerRange, KernletError, type TypeInfo, typeInfo } from "@kernlet/tensor-types";
import { decodeFloat, encodeFloat, SMALL_FLOATS } from "./small-floats.ts";

/** Describes one of the 17 numeric types, and refuses any other. */
export function numericInfo(dtype: DataType): TypeInfo {
  if (dtype !== "complex64" && dtype !== "string") return typeInfo(dtype);
  throw new KernletError("InvalidType", `expected one of the 17 numeric types, got ${dtype}`);
}

/**
 * The element of a kernel buffer that holds a tensor of this type: `"u16"` for float16, `"i8"` for int4.
 * @throws `InvalidType` unless the type is numeric.
 */
export function storageElement(dtype: DataType): Element {
  const { kind, bytes } = numericInfo(dtype);
  return kind === "bool" ? "bool" : (`${SMALL_FLOATS[dtype] ? "u" : kind[0]}${8 * bytes}` as Element);
}

/** The element of the values that such a buffer loads and stores. */
function valueElement(dtype: DataType): Element {
  const { kind, bytes } = numericInfo(dtype);
  return kind === "bool" || bytes >= 4 ? storageElement(dtype) : "i32";
}

/** Whether the integer type `to` has every value of the integer type `from`. */
export function holdsEveryValue(to: DataType, from: DataType): boolean {
  const [[least, most], [fromLeast, fromMost]] = [integerRange(to), integerRange(from)];
  return least <= fromLeast && fromMost <= most;
}

/**
 * The formula behind `convert`, for use inside a kernel, at any number of lanes. It takes a value as a buffer of
 * `storageElement(from)` loads it, and gives one as a buffer of `storageElement(to)` would load it, ready to be stored
 * or converted again. It uses 64-bit values only if one of the two types has 64 bits.
 * @throws `InvalidType` unless both types are numeric and the value's element is that of `from`.
 */
export function convertValue(value: Value, from: DataType, to: DataType): Value {
  if (value.element !== valueElement(from)) {
    throw new KernletError("InvalidType", `a ${from} value must be ${valueElement(from)}, got ${value.element}`);
  }
  if (from === to) return value;
  const [source, target] = [SMALL_FLOATS[from], SMALL_FLOATS[to]];
  const { kind, bits } = numericInfo(to);
  const number = source ? decodeFloat(value, source) : value;
  // Integers of under 32 bits are exact in float32, which spares them the care that wider ones need.
  if (target) return encodeFloat(typeInfo(from).bits < 32 ? number.to("f32") : number, target);

  const wide = number.to(valueElement(to));
  if (kind === "bool" || bits >= 32) return wide;
  const [least, most] = integerRange(to);
  if (typeInfo(from).kind === "float") return wide.max(least).min(most);
  if (holdsEveryValue(to, from)) return wide;
  return kind === "uint" ? wide.and(most) : wide.shl(32 - bits).shr(32 - bits);
}
