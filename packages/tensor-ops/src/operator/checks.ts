import {
  type DataType,
  integerRange,
  KernletError,
  type PerTensorQuantization,
  type TensorType,
  typeInfo,
} from "@kernlet/tensor-types";
import { atLeast, isFixed, pin, type Size } from "../sizes/arithmetic.ts";
import { equalShapes, type OpenType, type Sizes, showShape } from "../sizes/shapes.ts";

/** A data type, or a class of them: integers with a quantization, or integers of 8 bits or more with or without. */
export type TypeClass = DataType | "quantized" | "integer";

export function invalidShape(problem: string): KernletError {
  return new KernletError("InvalidShape", problem);
}

export function invalidArgument(problem: string): KernletError {
  return new KernletError("InvalidArgument", problem);
}

/** Whether a tensor holds real numbers as 8- or 16-bit integers. */
export function isQuantized({ dtype, quantization }: Omit<TensorType, "shape">): boolean {
  return quantization !== undefined && (dtype === "int8" || dtype === "uint8" || dtype === "int16");
}

function belongsTo(type: Omit<TensorType, "shape">, allowed: TypeClass): boolean {
  if (allowed === "quantized") return isQuantized(type);
  if (allowed !== "integer" || type.dtype === "string") return type.dtype === allowed;
  const { kind, bits } = typeInfo(type.dtype);
  return kind.endsWith("int") && bits >= 8;
}

export function requireType(name: string, type: Omit<TensorType, "shape">, ...allowed: readonly TypeClass[]): void {
  if (!allowed.some((one) => belongsTo(type, one))) {
    throw new KernletError("InvalidType", `${name} must be ${allowed.join(" or ")}, got ${type.dtype}`);
  }
}

export function requireSameType(types: readonly Pick<TensorType, "dtype">[]): void {
  if (types.some(({ dtype }) => dtype !== types[0].dtype)) {
    const names = [...new Set(types.map(({ dtype }) => dtype))].join(" and ");
    throw new KernletError("InvalidType", `the inputs must have one type, got ${names}`);
  }
}

export function requireRank(name: string, { shape }: OpenType, least: number, most: number = least): void {
  if (shape.length < least || shape.length > most) {
    const expected = least === most ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
    throw invalidShape(`${name} must have ${expected} dimensions, got ${showShape(shape)}`);
  }
}

export function requireShape(name: string, { shape }: OpenType, expected: Sizes): void {
  if (!equalShapes(shape, expected)) {
    throw invalidShape(`${name} must have shape ${showShape(expected)}, got ${showShape(shape)}`);
  }
}

/** Requires `length` whole numbers, each `least` or more. */
export function requireIntegers(name: string, values: readonly number[], length: number, least = -Infinity): void {
  if (!Array.isArray(values) || values.length !== length || !values.every((x) => Number.isInteger(x) && x >= least)) {
    const bound = least === -Infinity ? "" : ` of ${least} or more`;
    throw invalidArgument(`${name} must be ${length} whole number${length === 1 ? "" : "s"}${bound}, got [${values}]`);
  }
}

/** Like {@link requireIntegers}, for sizes that may be open. */
export function requireSizes(name: string, sizes: Sizes, length: number, least = -Infinity): void {
  const isEnough = (size: Size): boolean => !isFixed(size) && (least === -Infinity || atLeast(size, least));
  requireIntegers(
    name,
    sizes.map((size) => (isEnough(size) ? Math.max(least, 0) : pin(size))),
    length,
    least,
  );
}

/** The one scale and zero point of a tensor. */
export function perTensor(name: string, { dtype, quantization }: Omit<TensorType, "shape">): PerTensorQuantization {
  if (quantization && quantization.axis === undefined) {
    const [least, most] = integerRange(dtype);
    if (quantization.zeroPoint >= least && quantization.zeroPoint <= most) return quantization;
    throw new KernletError("InvalidQuantization", `the ${name}'s zero point ${quantization.zeroPoint} is no ${dtype}`);
  }
  const got = quantization ? "one for each channel" : "none";
  throw new KernletError("InvalidQuantization", `the ${dtype} ${name} needs one scale and zero point, got ${got}`);
}

/** Requires an option to be one of some words. */
export function requireChoice(name: string, given: string, choices: readonly string[]): void {
  if (!choices.includes(given)) throw invalidArgument(`${name} must be one of ${choices.join(", ")}, got "${given}"`);
}
