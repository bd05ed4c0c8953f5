import type { Element } from "../ir/elements.ts";
import type { Op } from "../ir/nodes.ts";

/** Value types. */
export const I32 = 0x7f;
const I64 = 0x7e;
export const F32 = 0x7d;
export const F64 = 0x7c;
export const V128 = 0x7b;

/** One-byte instructions, under their names in the specification. */
export const op = {
  loop: 0x03,
  if: 0x04,
  else: 0x05,
  end: 0x0b,
  br: 0x0c,
  br_if: 0x0d,
  select: 0x1b,
  local_get: 0x20,
  local_set: 0x21,
  local_tee: 0x22,
  i32_load: 0x28,
  i32_const: 0x41,
  i64_const: 0x42,
  f32_const: 0x43,
  f64_const: 0x44,
  i32_ne: 0x47,
  i32_lt_s: 0x48,
  i32_add: 0x6a,
  i32_sub: 0x6b,
  i32_mul: 0x6c,
  i32_and: 0x71,
  i32_wrap_i64: 0xa7,
  trunc_sat: 0xfc,
  simd: 0xfd,
  /** The type of a block with no result. */
  empty: 0x40,
} as const;

/** Instructions behind the SIMD prefix. */
export const simd = {
  load: 0,
  load32_splat: 9,
  load64_splat: 10,
  store: 11,
  const: 12,
  shuffle: 13,
  bitselect: 82,
  /** Followed by the 16-, 32- and 64-bit forms, as is `store8_lane`. */
  load8_lane: 84,
  store8_lane: 88,
  load32_zero: 92,
  load64_zero: 93,
  i8x16_narrow_s: 101,
  i8x16_narrow_u: 102,
  i16x8_narrow_s: 133,
  i16x8_narrow_u: 134,
  i16x8_shl: 139,
  i16x8_shr_s: 140,
  i16x8_shr_u: 141,
  i32x4_add: 174,
  i32x4_dot_i16x8_s: 186,
  f32x4_relaxed_madd: 261,
  f64x2_relaxed_madd: 263,
  i32x4_relaxed_laneselect: 267,
  i32x4_relaxed_dot_add: 275,
} as const;

type ByElement<T> = { readonly [E in Element]?: T };
type Opcodes = { readonly [O in Op]?: number };

export const SCALAR_OPS: ByElement<Opcodes> = {
  bool: { and: 0x71, or: 0x72, xor: 0x73 },
  i32: {
    eq: 0x46,
    ne: 0x47,
    lt: 0x48,
    le: 0x4c,
    add: 0x6a,
    sub: 0x6b,
    mul: 0x6c,
    div: 0x6d,
    rem: 0x6f,
    and: 0x71,
    or: 0x72,
    xor: 0x73,
    shl: 0x74,
    shr: 0x75,
  },
  u32: {
    eq: 0x46,
    ne: 0x47,
    lt: 0x49,
    le: 0x4d,
    add: 0x6a,
    sub: 0x6b,
    mul: 0x6c,
    div: 0x6e,
    rem: 0x70,
    and: 0x71,
    or: 0x72,
    xor: 0x73,
    shl: 0x74,
    shr: 0x76,
  },
  i64: {
    eq: 0x51,
    ne: 0x52,
    lt: 0x53,
    le: 0x57,
    add: 0x7c,
    sub: 0x7d,
    mul: 0x7e,
    div: 0x7f,
    rem: 0x81,
    and: 0x83,
    or: 0x84,
    xor: 0x85,
    shl: 0x86,
    shr: 0x87,
  },
  u64: {
    eq: 0x51,
    ne: 0x52,
    lt: 0x54,
    le: 0x58,
    add: 0x7c,
    sub: 0x7d,
    mul: 0x7e,
    div: 0x80,
    rem: 0x82,
    and: 0x83,
    or: 0x84,
    xor: 0x85,
    shl: 0x86,
    shr: 0x88,
  },
  f32: {
    eq: 0x5b,
    ne: 0x5c,
    lt: 0x5d,
    le: 0x5f,
    abs: 0x8b,
    neg: 0x8c,
    ceil: 0x8d,
    floor: 0x8e,
    trunc: 0x8f,
    round: 0x90,
    sqrt: 0x91,
    add: 0x92,
    sub: 0x93,
    mul: 0x94,
    div: 0x95,
  },
  f64: {
    eq: 0x61,
    ne: 0x62,
    lt: 0x63,
    le: 0x65,
    abs: 0x99,
    neg: 0x9a,
    ceil: 0x9b,
    floor: 0x9c,
    trunc: 0x9d,
    round: 0x9e,
    sqrt: 0x9f,
    add: 0xa0,
    sub: 0xa1,
    mul: 0xa2,
    div: 0xa3,
  },
};

/** What is missing here is done lane by lane. A float's min and max are the pseudo forms. */
export const VECTOR_OPS: ByElement<Opcodes> = {
  bool: { and: 78, or: 80, xor: 81 },
  i8: { add: 110, sub: 113, min: 118, max: 120 },
  u8: { add: 110, sub: 113, min: 119, max: 121 },
  i16: { add: 142, sub: 145, mul: 149, min: 150, max: 152 },
  u16: { add: 142, sub: 145, mul: 149, min: 151, max: 153 },
  i32: {
    eq: 55,
    ne: 56,
    lt: 57,
    le: 61,
    and: 78,
    or: 80,
    xor: 81,
    shl: 171,
    shr: 172,
    add: 174,
    sub: 177,
    mul: 181,
    min: 182,
    max: 184,
  },
  u32: {
    eq: 55,
    ne: 56,
    lt: 58,
    le: 62,
    and: 78,
    or: 80,
    xor: 81,
    shl: 171,
    shr: 173,
    add: 174,
    sub: 177,
    mul: 181,
    min: 183,
    max: 185,
  },
  i64: {
    eq: 214,
    ne: 215,
    lt: 216,
    le: 218,
    and: 78,
    or: 80,
    xor: 81,
    shl: 203,
    shr: 204,
    add: 206,
    sub: 209,
    mul: 213,
  },
  u64: { eq: 214, ne: 215, and: 78, or: 80, xor: 81, shl: 203, shr: 205, add: 206, sub: 209, mul: 213 },
  f32: {
    eq: 65,
    ne: 66,
    lt: 67,
    le: 69,
    ceil: 103,
    floor: 104,
    trunc: 105,
    round: 106,
    abs: 224,
    neg: 225,
    sqrt: 227,
    add: 228,
    sub: 229,
    mul: 230,
    div: 231,
    min: 234,
    max: 235,
  },
  f64: {
    eq: 71,
    ne: 72,
    lt: 73,
    le: 75,
    ceil: 116,
    floor: 117,
    trunc: 122,
    round: 148,
    abs: 236,
    neg: 237,
    sqrt: 239,
    add: 240,
    sub: 241,
    mul: 242,
    div: 243,
    min: 246,
    max: 247,
  },
};

/** By source, then result. A float to an integer is the number behind the `trunc_sat` prefix. */
export const SCALAR_CONVERSIONS: ByElement<ByElement<number>> = {
  i32: { i64: 0xac, u64: 0xac, f32: 0xb2, f64: 0xb7 },
  u32: { i64: 0xad, u64: 0xad, f32: 0xb3, f64: 0xb8 },
  i64: { i32: 0xa7, u32: 0xa7, f32: 0xb4, f64: 0xb9 },
  u64: { i32: 0xa7, u32: 0xa7, f32: 0xb5, f64: 0xba },
  f32: { i32: 0, u32: 1, i64: 4, u64: 5, f64: 0xbb },
  f64: { i32: 2, u32: 3, i64: 6, u64: 7, f32: 0xb6 },
};

export const VECTOR_CONVERSIONS: ByElement<ByElement<number>> = {
  i32: { i64: 199, u64: 199, f32: 250, f64: 254 },
  u32: { i64: 201, u64: 201, f32: 251, f64: 255 },
  f32: { i32: 248, u32: 249, f64: 95 },
  f64: { i32: 252, u32: 253, f32: 94 },
};

/** The instructions that move a wide element between a scalar, a vector's lane, and a type of the same size. */
export interface Moves {
  readonly type: number;
  readonly splat: number;
  /** `replace_lane` is the next opcode. */
  readonly extract: number;
  readonly reinterpretAs: number;
}

const MOVES: Readonly<Record<"i32" | "i64" | "f32" | "f64", Moves>> = {
  i32: { type: I32, splat: 17, extract: 27, reinterpretAs: 0xbc },
  i64: { type: I64, splat: 18, extract: 29, reinterpretAs: 0xbd },
  f32: { type: F32, splat: 19, extract: 31, reinterpretAs: 0xbe },
  f64: { type: F64, splat: 20, extract: 33, reinterpretAs: 0xbf },
};

export function movesOf(element: Element): Moves {
  if (element === "f32" || element === "f64") return MOVES[element];
  return element === "i64" || element === "u64" ? MOVES.i64 : MOVES.i32;
}

export const SCALAR_LOADS: ByElement<number> = {
  i32: 0x28,
  u32: 0x28,
  i64: 0x29,
  u64: 0x29,
  f32: 0x2a,
  f64: 0x2b,
  i8: 0x2c,
  u8: 0x2d,
  i16: 0x2e,
  u16: 0x2f,
};
export const SCALAR_STORES: ByElement<number> = {
  i32: 0x36,
  u32: 0x36,
  i64: 0x37,
  u64: 0x37,
  f32: 0x38,
  f64: 0x39,
  i8: 0x3a,
  u8: 0x3a,
  i16: 0x3b,
  u16: 0x3b,
};

/** Doubling the width of a narrow element: in a load of 8 bytes, and of a vector's low half. */
export const WIDENING: ByElement<{ readonly load: number; readonly extend: number; readonly result: Element }> = {
  i8: { load: 1, extend: 135, result: "i16" },
  u8: { load: 2, extend: 137, result: "u16" },
  i16: { load: 3, extend: 167, result: "i32" },
  u16: { load: 4, extend: 169, result: "i32" },
};
