import { constant, elementBytes, type Value } from "@kernlet/kerngen";
import { broadcastShapes, type Shape, type TensorType } from "@kernlet/tensor-types";
import { identity } from "../trace/emit.ts";
import { elementOf, newOperand, type Operand } from "../trace/operand.ts";
import type { Formula, KernelStep, Mapping, Overflow } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { broadcastView, type View, viewOf } from "../trace/views.ts";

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
  shape: Shape,
  sources: readonly View[],
  destination: View,
  formula: Formula = identity,
  { overflow = formula === identity ? "none" : "wrap", wide = false }: MapOptions = {},
): void {
  const has64Bits = [...sources, destination].some(({ element }) => elementBytes(element) === 8);
  trace.map({ shape, sources, destination, formula, overflow, wide: wide || has64Bits });
}

/** Applies a formula to operands that are broadcast together. Narrow integers reach it as i32, and leave as such. */
export function map(
  trace: Trace,
  inputs: readonly Operand[],
  type: Omit<TensorType, "shape">,
  formula: Formula,
  options?: MapOptions,
): Operand {
  const shape = broadcastShapes(...inputs.map((input) => input.shape));
  const output = newOperand({ ...type, shape });
  const sources = inputs.map((input) => broadcastView(input, shape));
  mapViews(trace, shape, sources, viewOf(output), formula, options);
  return output;
}

/** Copies what lies at `offset + sum(coordinate * stride)` in `source` into a new tensor of `shape`. */
export function copyStrided(
  trace: Trace,
  source: Operand,
  shape: Shape,
  strides: readonly number[],
  offset = 0,
): Operand {
  const output = newOperand({ ...source, shape });
  mapViews(trace, shape, [viewOf(source, strides, offset)], viewOf(output));
  return output;
}

/** Fills a view with a literal, or with the one element of an operand. */
export function fillView(trace: Trace, shape: Shape, destination: View, filler: number | Operand): void {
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
  const literal = (): Value => constant(element !== "bool" && elementBytes(element) < 4 ? "i32" : element, filler);
  mapViews(trace, shape, [], destination, literal, { overflow: "clamp" });
}

/**
 * Adds a kernel that hands its results to a sink as a matrix of `columns` columns, and returns them as a tensor of
 * `type`. Maps that follow can then be fused into it.
 */
export function produce(
  trace: Trace,
  type: TensorType,
  [rows, columns]: readonly [rows: number, columns: number],
  kernel: Pick<KernelStep, "name" | "inputs" | "multiplyAdds" | "recipe" | "build">,
): Operand {
  const output = newOperand(type);
  const epilogue: Mapping = {
    shape: [rows, columns],
    sources: [],
    formula: identity,
    destination: viewOf(output, [columns, 1]),
    overflow: "clamp",
    wide: elementBytes(elementOf(type)) === 8,
  };
  trace.kernel({ ...kernel, outputs: [], epilogue });
  return output;
}

/** The lanes at which a kernel can work on such a tensor's values. */
export function lanesFor({ target }: Trace, type: Pick<TensorType, "dtype">): number {
  return elementBytes(elementOf(type)) === 8 ? Math.ceil(target.lanes / 2) : target.lanes;
}
