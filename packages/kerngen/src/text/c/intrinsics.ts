import { type Element, elementBytes, isFloat, isUnsigned } from "../../ir/elements.ts";
import { typeName } from "../../ir/value.ts";
import type { Type } from "../syntax.ts";

/** An expression that does a helper's work on some machines. */
export interface Intrinsic {
  /** The macro that those machines define, or several joined by `&&` or `||`. */
  readonly macro: string;
  readonly expression: string;
}

/** The bits of an x86 vector. */
export type Width = 128 | 256 | 512;

const X86_ROUNDING: Readonly<Record<string, string>> = {
  floor: "NEG_INF",
  ceil: "POS_INF",
  trunc: "ZERO",
  round: "NEAREST_INT",
};

const NEON_UNARY: Readonly<Record<string, string>> = {
  sqrt: "vsqrtq",
  floor: "vrndmq",
  ceil: "vrndpq",
  trunc: "vrndq",
  round: "vrndnq",
};

export function vectorBits({ element, lanes }: Type): number {
  return 8 * elementBytes(element) * lanes;
}

export function prefixOf(width: Width): string {
  return width === 128 ? "_mm" : `_mm${width}`;
}

function x86Suffix(element: Element): string {
  if (isFloat(element)) return element === "f32" ? "ps" : "pd";
  return `ep${element}`;
}

/** The vector with the packed halves of `a` and then of `b`, from the instruction's order by 128-bit lanes. */
function x86InOrder(width: Width, packed: string): string {
  if (width === 128) return packed;
  if (width === 256) return `_mm256_permute4x64_epi64(${packed}, 0xd8)`;
  return `_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), ${packed})`;
}

function x86(operation: string, { element }: Type, result: Type, width: Width): Intrinsic[] {
  const mm = prefixOf(width);
  const suffix = x86Suffix(element);
  const register = `__m${width}${isFloat(element) ? (element === "f32" ? "" : "d") : "i"}`;
  const [a, b, c] = ["a", "b", "c"].map((name) => `(${register})${name}`);
  const wider = width === 512 ? "__AVX512BW__" : isFloat(element) ? "__AVX__" : "__AVX2__";
  const since = (macro: string, expression: string): Intrinsic[] => [
    { macro: width === 128 ? macro : wider, expression },
  ];
  switch (operation) {
    case "min":
    case "max":
      if (!isFloat(element) && elementBytes(element) === 8) return [];
      return since(isFloat(element) ? "__SSE2__" : "__SSE4_1__", `${mm}_${operation}_${suffix}(${a}, ${b})`);
    case "sqrt":
      return since("__SSE2__", `${mm}_sqrt_${suffix}(${a})`);
    case "convert": {
      // The instruction gives the least integer for whatever is out of range, which is right only below it.
      const truncated = `(${typeName(result)})${mm}_cvttps_epi32(${a})`;
      return since("__SSE2__", `((${truncated} & (a < 0x1p31f)) | ((a >= 0x1p31f) & INT32_MAX))`);
    }
    case "mulAdd":
      return [{ macro: width === 512 ? wider : "__FMA__", expression: `${mm}_fmadd_${suffix}(${a}, ${b}, ${c})` }];
    case "pack": {
      const packed = `${mm}_pack${isUnsigned(result.element) ? "us" : "s"}_${suffix}(${a}, ${b})`;
      return since(result.element === "u16" ? "__SSE4_1__" : "__SSE2__", x86InOrder(width, packed));
    }
    case "dot": {
      if (element === "i8") return [];
      const product = (kind: string): string =>
        `${mm}_dp${element === "u8" ? "bu" : "ws"}sd${kind}_epi32(${c}, ${a}, ${b})`;
      return [
        { macro: width === 512 ? "__AVX512VNNI__" : "__AVX512VNNI__ && __AVX512VL__", expression: product("") },
        ...(width === 512 ? [] : [{ macro: "__AVXVNNI__", expression: product("_avx") }]),
        ...(element === "u8" ? [] : since("__SSE2__", `${mm}_add_epi32(${c}, ${mm}_madd_epi16(${a}, ${b}))`)),
      ];
    }
    default: {
      const round = `${mm}_round${width === 512 ? "scale" : ""}_${suffix}`;
      const mode = X86_ROUNDING[operation];
      return mode ? since("__SSE4_1__", `${round}(${a}, _MM_FROUND_TO_${mode} | _MM_FROUND_NO_EXC)`) : [];
    }
  }
}

function neon(operation: string, { element, lanes }: Type, result: Type): Intrinsic[] {
  const suffix = element.replace("i", "s");
  const register = `${{ f: "float", i: "int", u: "uint" }[element[0]]}${element.slice(1)}x${lanes}_t`;
  const [a, b] = ["a", "b"].map((name) => `(${register})${name}`);
  const always = (expression: string): Intrinsic[] => [{ macro: "__aarch64__", expression }];
  switch (operation) {
    case "min":
    case "max":
      // The float instructions treat NaN otherwise than the IR does.
      return isFloat(element) || lanes === 2 ? [] : always(`v${operation}q_${suffix}(${a}, ${b})`);
    case "convert":
      return always(`vcvtq_s32_f32(${a})`);
    case "mulAdd":
      return always(`vfmaq_${suffix}((${register})c, ${a}, ${b})`);
    case "pack": {
      const narrow = isUnsigned(result.element) ? "vqmovun" : "vqmovn";
      return always(`${narrow}_high_${suffix}(${narrow}_${suffix}(${a}), ${b})`);
    }
    case "dot": {
      if (element === "u8") return [];
      if (element === "i8") {
        return [{ macro: "__aarch64__ && __ARM_FEATURE_DOTPROD", expression: `vdotq_s32((int32x4_t)c, ${a}, ${b})` }];
      }
      const products = `vmull_s16(vget_low_s16(${a}), vget_low_s16(${b})), vmull_high_s16(${a}, ${b})`;
      return always(`vaddq_s32((int32x4_t)c, vpaddq_s32(${products}))`);
    }
    default:
      return NEON_UNARY[operation] ? always(`${NEON_UNARY[operation]}_${suffix}(${a})`) : [];
  }
}

export function isX86Width(bits: number): bits is Width {
  return bits === 128 || bits === 256 || bits === 512;
}

/** The instructions for an operation on the parameters `a`, `b` and `c`, the first of which has `type`. */
export function intrinsicsFor(operation: string, type: Type, result: Type): Intrinsic[] {
  const width = vectorBits(type);
  if (!isX86Width(width)) return [];
  return [...x86(operation, type, result, width), ...(width === 128 ? neon(operation, type, result) : [])];
}

/** A helper's body that returns the first intrinsic that the machine has, and otherwise runs `portable`. */
export function withFallback(
  intrinsics: readonly Intrinsic[],
  resultType: string | undefined,
  portable: string[],
): string[] {
  if (intrinsics.length === 0) return portable;
  const branches = intrinsics.flatMap(({ macro, expression }, i) => [
    `#${i === 0 ? "if" : "elif"} ${macro.replace(/\w+/g, "defined($&)")}`,
    resultType ? `return (${resultType})${expression};` : `${expression};`,
  ]);
  return [...branches, "#else", ...portable, "#endif"];
}
