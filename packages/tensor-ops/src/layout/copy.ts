import { constant, elementBytes, type Value } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import { countOf, type Sizes } from "../sizes/shapes.ts";
import { loadedElement, newOperand, type Operand, reshaped, type Storage, type Strided } from "../trace/operand.ts";
import { type Formula, identity, type Overflow } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { reshapeView, type View, viewOf } from "../trace/views.ts";

/** How a formula's values are handled. */
export interface MapOptions {
  /** `"wrap"` by default. */
  readonly overflow?: Overflow;
  /** The formula uses 64-bit values although no source or destination does. */
  readonly wide?: boolean;
}

/** Writes `formula(...sources)` to `destination` at every position of `shape`. Without a formula, it copies. */
export function mapViews(
  trace: Trace,
  shape: Sizes,
  sources: readonly View[],
  destination: View,
  formula: Formula = identity,
  { overflow = formula === identity ? "none" : "wrap", wide = false }: MapOptions = {},
): void {
  const has64Bits = [...sources, destination].some(({ element }) => elementBytes(element) === 8);
  trace.map({ shape, sources, destination, formula, overflow, wide: wide || has64Bits });
}

/** A copy of some elements of a tensor, for later steps to write into. */
export function copyOf(
  trace: Trace,
  { source, shape, strides, offset }: Strided,
  notes?: Pick<Storage, "origin" | "repeats">,
): Operand {
  const output = newOperand({ ...source, shape }, notes);
  mapViews(trace, shape, [viewOf(source, strides, offset)], viewOf(output));
  return output;
}

/**
 * Some elements of a tensor, as a tensor that never changes. It costs nothing if they are all of it, in order, or if
 * everything that reads it takes strides.
 */
export function viewed(trace: Trace, strided: Strided, type: Omit<TensorType, "shape">): Operand {
  const { shape, offset } = strided;
  const source = { ...strided.source, quantization: type.quantization };
  const count = countOf(shape);
  const isWhole =
    offset === 0 && count === countOf(source.shape) && reshapeView(strided, shape, [count])?.strides[0] === 1;
  return isWhole ? reshaped(source, shape) : copyOf(trace, { ...strided, source }, { origin: strided });
}

/** Copies what lies at `offset + sum(coordinate * stride)` in `source` into a new tensor of `shape`. */
export function copyStrided(trace: Trace, source: Operand, shape: Sizes, strides: Sizes, offset: Size = 0): Operand {
  return copyOf(trace, { source, shape, strides, offset });
}

/** Fills a view with a literal, or with the one element of an operand. */
export function fillView(trace: Trace, shape: Sizes, destination: View, filler: number | Operand): void {
  if (typeof filler !== "number") {
    mapViews(
      trace,
      shape,
      [
        viewOf(
          filler,
          shape.map(() => 0),
        ),
      ],
      destination,
    );
    return;
  }
  const { element } = destination;
  const literal = (): Value => constant(loadedElement(element), filler);
  mapViews(trace, shape, [], destination, literal, { overflow: "clamp" });
}
