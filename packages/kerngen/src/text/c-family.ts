import { type Element, elementBytes, isFloat, isUnsigned } from "../ir/elements.ts";
import type { Comparison } from "../ir/nodes.ts";
import { COMPARISONS, Dialect, type Helper, type Place } from "./dialect.ts";
import { floatDigits, group, infix, integerLimits, integerType, roundToHalf, scalar, type Type } from "./syntax.ts";

/** The element that a buffer is declared with. */
export function storedElement(element: Element): Element {
  return element === "bool" ? "u8" : element;
}

/** Whether an access sees its memory as the type that it was declared with. */
export function isDirect({ memory, element }: Place): boolean {
  return storedElement(memory.element) === element;
}

/** The address of an access that sees its memory as its own type. */
export function directAddress({ buffer, index }: Place): string {
  return index === "0" ? buffer : `&${buffer}[${index}]`;
}

/** Whether comparing such vectors gives a mask whose lanes are not the 32 bits of a bool's. */
function hasOwnMask({ element }: Type): boolean {
  return element === "f16" || elementBytes(element) === 8;
}

/** What C and OpenCL C have in common. A bool vector is a mask of 32-bit lanes, all ones where it is true. */
export abstract class CFamilyDialect extends Dialect {
  readonly wrapsSigned: boolean = false;
  readonly hasBoolVectors: boolean = false;

  /** The suffix of a signed 64-bit literal. */
  protected abstract readonly longSuffix: string;
  /** What a helper's declaration starts with. */
  protected abstract readonly helperQualifier: string;

  literal(element: Element, literal: number | bigint): string {
    if (element === "bool") return literal ? "true" : "false";
    if (element === "f16")
      return `(${this.type(scalar(element))})${group(this.literal("f32", roundToHalf(Number(literal))))}`;
    if (isFloat(element)) {
      const value = Number(literal);
      if (Number.isFinite(value)) return floatDigits(element, value) + (element === "f32" ? "f" : "");
      const text = Number.isNaN(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
      return element === "f32" ? text : `(double)${group(text)}`;
    }
    const size = elementBytes(element);
    if (size < 4) return `${literal}`;
    const suffix = (isUnsigned(element) ? "u" : "") + (size === 8 ? this.longSuffix : "");
    // The least integer has no literal: its digits alone do not fit.
    const isLeast = literal < 0 && BigInt(literal) === integerLimits(element)[0];
    return isLeast ? `${BigInt(literal) + 1n}${suffix} - 1` : `${literal}${suffix}`;
  }

  declare(type: Type, name: string, value: string): string {
    return `${this.type(type)} ${name} = ${value}`;
  }

  discard(name: string): string {
    return `(void)${name};`;
  }

  compare(op: Comparison, type: Type, left: string, right: string): string {
    const test = infix(left, COMPARISONS[op], right);
    if (type.lanes === 1) return test;
    const mask = integerType(type, "i");
    // A comparison of narrow lanes only ever feeds `select` on the same type.
    return hasOwnMask(type) ? this.cast(mask, { element: "i32", lanes: type.lanes }, test) : test;
  }

  override widenIndex(index: string): string {
    return `(ptrdiff_t)${group(index)}`;
  }

  /** A condition as a mask with lanes of the size of `type`'s. */
  protected maskFor(type: Type, condition: string): string {
    if (!hasOwnMask(type)) return condition;
    return this.cast({ element: "i32", lanes: type.lanes }, integerType(type, "i"), condition);
  }

  /** A scalar as one lane holds it. */
  protected toLane({ element }: Type, value: string): string {
    return element === "bool" ? `-(${this.type(scalar("i32"))})${group(value)}` : value;
  }

  /** The address of any access, as a pointer of the type `bytes`. */
  protected byteAddress({ buffer, index, element }: Place, bytes: string): string {
    const size = elementBytes(element);
    return `(${bytes})${buffer} + ${size === 1 ? group(index) : `${this.widenIndex(index)} * ${size}`}`;
  }

  protected helperDeclaration({ name, result, parameters }: Helper): string {
    const list = Object.entries(parameters).map(([parameter, type]) =>
      typeof type === "string" ? type + parameter : `${this.type(type)} ${parameter}`,
    );
    return `${this.helperQualifier} ${result ? this.type(result) : "void"} ${name}(${list.join(", ")})`;
  }
}
