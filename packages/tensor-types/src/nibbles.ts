import type { DataArrays } from "./data-types.ts";
import { KernletError } from "./errors.ts";

/** Packs 4-bit values two to a byte, the first in the low half. An odd count leaves the last high half zero. */
export function packNibbles(values: Int8Array | Uint8Array): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(values.length / 2));
  for (let i = 0; i < values.length; i++) bytes[i >>> 1] |= (values[i] & 15) << (4 * (i & 1));
  return bytes;
}

/**
 * Unpacks `count` 4-bit values into one element each.
 * @throws `InvalidShape` unless `bytes` holds exactly that many.
 */
export function unpackNibbles<D extends "int4" | "uint4">(dtype: D, bytes: Uint8Array, count: number): DataArrays[D] {
  if (!Number.isInteger(count) || count < 0 || bytes.length !== Math.ceil(count / 2)) {
    throw new KernletError("InvalidShape", `${bytes.length} bytes do not hold exactly ${count} ${dtype} values`);
  }
  const values = dtype === "int4" ? new Int8Array(count) : new Uint8Array(count);
  const sign = dtype === "int4" ? 8 : 0;
  for (let i = 0; i < count; i++) values[i] = (((bytes[i >>> 1] >> (4 * (i & 1))) & 15) ^ sign) - sign;
  return values as DataArrays[D];
}
