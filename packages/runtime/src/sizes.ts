import type { Shape, TensorType } from "@kernlet/tensor-types";

/** A number, or the value of one of a program's formulas. */
export type Size = number | { readonly formula: number };

/** A tensor's type whose sizes may be known only when its program starts. */
export interface OpenType extends Omit<TensorType, "shape"> {
  readonly shape: readonly Size[];
}

/** Where a size is given: along an argument's axis, or in an element of an argument that is passed by value. */
export type SizePlace =
  { readonly argument: number; readonly axis: number } | { readonly argument: number; readonly element: number };

/**
 * A size that is given, or a sum of terms over `divisor`, rounded down. A term is a coefficient,
 * followed by the earlier formulas that multiply it.
 */
export type Formula = SizePlace | { readonly terms: readonly (readonly number[])[]; readonly divisor: number };

/** How a program's sizes follow from the shapes of its arguments. */
export interface Sizing {
  readonly formulas: readonly Formula[];
  /** The program is right only for arguments that make each of these formulas 0 or more. */
  readonly guards: readonly number[];
}

/** The value of each of a program's formulas. The same shapes as in the last run give the same object. */
export type SizeValues = readonly number[];

type Arguments = readonly ({ readonly shape: Shape; readonly data?: ArrayLike<unknown> } | null)[];

/** The values of a program that has no formulas. */
export const NO_SIZES: SizeValues = [];

export function sizeOf(size: Size, values: SizeValues): number {
  return typeof size === "number" ? size : values[size.formula];
}

export function typeAt(type: OpenType, values: SizeValues): TensorType {
  if (values === NO_SIZES) return type as TensorType;
  return { dtype: type.dtype, shape: type.shape.map((size) => sizeOf(size, values)), quantization: type.quantization };
}

function sizeAt(place: SizePlace, args: Arguments): number {
  const arg = args[place.argument];
  return Number("axis" in place ? arg?.shape[place.axis] : arg?.data?.[place.element]);
}

function evaluate(formulas: readonly Formula[], args: Arguments): SizeValues {
  const values: number[] = [];
  for (const formula of formulas) {
    if ("argument" in formula) {
      values.push(sizeAt(formula, args));
      continue;
    }
    let sum = 0;
    for (const term of formula.terms) {
      let product = term[0];
      for (let i = 1; i < term.length; i++) product *= values[term[i]];
      sum += product;
    }
    values.push(Math.floor(sum / formula.divisor));
  }
  return values;
}

/** Makes the function that gives a program's sizes for some arguments, or nothing if they fail its guards. */
export function sizer(sizing: Sizing | undefined): (args: Arguments) => SizeValues | undefined {
  if (!sizing) return () => NO_SIZES;
  const { formulas, guards } = sizing;
  const given = formulas.flatMap((formula, at) => ("argument" in formula ? [{ place: formula, at }] : []));
  let last: SizeValues | undefined;
  return (args) => {
    if (last && given.every(({ place, at }) => sizeAt(place, args) === last?.[at])) return last;
    const values = evaluate(formulas, args);
    if (!guards.every((guard) => values[guard] >= 0)) return undefined;
    last = values;
    return values;
  };
}
