// x86's instructions for accesses that are not of one whole vector.
import { type Element, elementBytes } from "../../ir/elements.ts";
import type { Type } from "../syntax.ts";
import { type Intrinsic, isX86Width, prefixOf, vectorBits, type Width } from "./intrinsics.ts";

const MASKS = "__AVX512BW__ && __AVX512VL__";

/** The narrowest vector that holds some bytes, and the mask of those in units of up to four. */
function maskOf(bytes: number, least: number): [mm: string, suffix: string, mask: string] {
  const unit = bytes % 4 === 0 ? 4 : 1;
  const mask = (1n << BigInt(bytes / unit)) - 1n;
  return [prefixOf(Math.max(128, least) as Width), `epi${8 * unit}`, `0x${mask.toString(16)}ull`];
}

/**
 * The instructions that load `count` elements at `p` into a vector of `type`, where they are narrower than its lanes or
 * too few to fill it. gcc finds none by itself.
 */
export function irregularLoad(element: Element, count: number, type: Type): Intrinsic[] {
  const width = vectorBits(type);
  if (!isX86Width(width)) return [];
  const [bits, bytes] = [vectorBits({ element, lanes: type.lanes }), count * elementBytes(element)];
  const widened = (narrow: string): string =>
    bits === width ? narrow : `${prefixOf(width)}_cvtep${element}_ep${type.element}(${narrow})`;
  if (count === type.lanes) {
    const narrow = {
      32: "_mm_cvtsi32_si128(*(const unaligned_i32 *)p)",
      64: "_mm_loadl_epi64(p)",
      128: "_mm_loadu_si128(p)",
      256: "_mm256_loadu_si256(p)",
    }[bits];
    return [
      { macro: { 128: "__SSE4_1__", 256: "__AVX2__", 512: "__AVX512BW__" }[width], expression: widened(`${narrow}`) },
    ];
  }
  if (count === 1) return [];
  const [mm, suffix, mask] = maskOf(bytes, bits);
  const masked = { macro: MASKS, expression: widened(`${mm}_maskz_loadu_${suffix}(${mask}, p)`) };
  if (bits !== 256 || bytes % 4 !== 0) return [masked];
  const words = Array.from({ length: 8 }, (_, i) => (4 * i < bytes ? -1 : 0));
  return [
    masked,
    { macro: "__AVX2__", expression: widened(`_mm256_maskload_epi32(p, _mm256_setr_epi32(${words.join(", ")}))`) },
  ];
}

/** The statement that stores the first bytes of the vector `name` at `p`, where a plain move of its low part will not do. */
export function partialStore(type: Type, name: string, bytes: number): Intrinsic[] {
  const width = vectorBits(type);
  if (!isX86Width(width) || Number.isInteger(Math.log2(bytes))) return [];
  const [mm, suffix, mask] = maskOf(bytes, width);
  return [{ macro: MASKS, expression: `${mm}_mask_storeu_${suffix}(p, ${mask}, (__m${width}i)${name})` }];
}

/**
 * The i32 vectors `a` to `d` as one vector of bytes, with saturation. The packs work within
 * 128-bit lanes, and one permutation puts them all right.
 */
export function packedBytes(type: Type, isSigned: boolean): Intrinsic[] {
  const width = vectorBits(type);
  if (width !== 256 && width !== 512) return [];
  const mm = prefixOf(width);
  const [a, b, c, d] = [..."abcd"].map((name) => `(__m${width}i)${name}`);
  const packed = `${mm}_pack${isSigned ? "s" : "us"}_epi16(${mm}_packs_epi32(${a}, ${b}), ${mm}_packs_epi32(${c}, ${d}))`;
  const quads = type.lanes / 4;
  const picks = Array.from({ length: type.lanes }, (_, i) => 4 * (i % quads) + Math.floor(i / quads));
  const order = `${mm}_setr_epi32(${picks.join(", ")})`;
  return width === 512
    ? [{ macro: "__AVX512BW__", expression: `_mm512_permutexvar_epi32(${order}, ${packed})` }]
    : [{ macro: "__AVX2__", expression: `_mm256_permutevar8x32_epi32(${packed}, ${order})` }];
}
