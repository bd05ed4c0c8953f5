import { KernletError } from "@kernlet/tensor-types";

/**
 * The type of one lane of a value, or of one element of a buffer.
 * 8- and 16-bit integers are narrow: they exist in buffers and in vectors, but not as scalars. Only GPUs have f16.
 */
export type Element = "bool" | "i8" | "u8" | "i16" | "u16" | "i32" | "u32" | "i64" | "u64" | "f16" | "f32" | "f64";

const BYTES: Readonly<Record<Element, number>> = {
  bool: 1,
  i8: 1,
  u8: 1,
  i16: 2,
  u16: 2,
  i32: 4,
  u32: 4,
  i64: 8,
  u64: 8,
  f16: 2,
  f32: 4,
  f64: 8,
};

/** The bytes that one element takes in a buffer. */
export function elementBytes(element: Element): number {
  return BYTES[element];
}

export function isFloat(element: Element): boolean {
  return element[0] === "f";
}

export function isUnsigned(element: Element): boolean {
  return element[0] === "u";
}

export function isNarrow(element: Element): boolean {
  return element !== "bool" && !isFloat(element) && BYTES[element] < 4;
}

export function checkElement(element: Element): Element {
  if (!Object.hasOwn(BYTES, element)) throw invalidKernel(`${element} is not an element type`);
  return element;
}

export function checkLanes(lanes: number): number {
  if (lanes >= 1 && lanes <= 64 && (lanes & -lanes) === lanes) return lanes;
  throw invalidKernel(`lanes must be a power of two from 1 to 64, got ${lanes}`);
}

/** The error for a kernel that breaks a rule of the IR, on any target. */
export function invalidKernel(problem: string): KernletError {
  return new KernletError("InvalidKernel", problem);
}
