import {
  constant,
  type Element,
  elementBytes,
  type KernelBuffer,
  type KernelBuilder,
  type Value,
} from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import { broadcast, countOf, type OpenType, type Sizes } from "../sizes/shapes.ts";
import { elementOf, loadedElement, newOperand, type Operand, reshaped, type Strided } from "../trace/operand.ts";
import { type Formula, identity, type KernelStep, type Mapping, type Overflow, type Sink } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { broadcastView, reshapeView, type View, viewOf } from "../trace/views.ts";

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

/** Applies a formula to operands that are broadcast together. Narrow integers reach it as i32, and leave as such. */
export function map<S extends Size>(
  trace: Trace,
  inputs: readonly Operand<S>[],
  type: Omit<TensorType, "shape">,
  formula: Formula,
  options?: MapOptions,
): Operand<S> {
  const shape = broadcast(...inputs.map((input) => input.shape)) as S[];
  const output = newOperand({ ...type, shape });
  const sources = inputs.map((input) => broadcastView(input, shape));
  mapViews(trace, shape, sources, viewOf(output), formula, options);
  return output;
}

/** A copy of some elements of a tensor, for later steps to write into. */
export function copyOf(trace: Trace, { source, shape, strides, offset }: Strided, origin?: Strided): Operand {
  const output = newOperand({ ...source, shape }, { origin });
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
  return isWhole ? reshaped(source, shape) : copyOf(trace, { ...strided, source }, strided);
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

/**
 * Adds a kernel that hands its results to a sink as a matrix of `columns` columns, and returns them as a tensor of
 * `type`. Maps that follow can then be fused into it.
 */
export function produce(
  trace: Trace,
  type: OpenType,
  [rows, columns]: readonly [rows: Size, columns: Size],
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

/**
 * A kernel that `write` makes of a plan and of nothing else, so that steps with equal plans share it.
 * @param write A function of a module, which can see no operand. A kernel's name must tell it from the others.
 * @param plan Plain data.
 */
export function planned<Plan>(
  result: Element,
  write: (k: KernelBuilder, buffers: readonly KernelBuffer[], sink: Sink, plan: Plan) => void,
  plan: Plan,
): Pick<KernelStep, "recipe" | "build"> {
  return { recipe: { result, settings: plan }, build: (k, buffers, sink) => write(k, buffers, sink, plan) };
}

/** The lanes at which a kernel can work on such a tensor's values. */
export function lanesFor({ target }: Trace, type: Pick<TensorType, "dtype">): number {
  return elementBytes(elementOf(type)) === 8 ? Math.ceil(target.lanes / 2) : target.lanes;
}
