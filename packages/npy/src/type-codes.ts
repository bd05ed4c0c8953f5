import type { FixedSizeType } from "@kernlet/tensor-types";

/** NumPy's kind letter and byte size for each data type that it has too. */
export const TYPE_CODES: Readonly<Partial<Record<FixedSizeType, string>>> = {
  bool: "b1",
  int8: "i1",
  int16: "i2",
  int32: "i4",
  int64: "i8",
  uint8: "u1",
  uint16: "u2",
  uint32: "u4",
  uint64: "u8",
  float16: "f2",
  float32: "f4",
  float64: "f8",
  complex64: "c8",
};
