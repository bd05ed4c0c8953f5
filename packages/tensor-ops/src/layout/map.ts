import { type Element, elementBytes, type KernelBuffer, type KernelBuilder } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import { broadcast, type OpenType } from "../sizes/shapes.ts";
import { elementOf, newOperand, type Operand } from "../trace/operand.ts";
import { type Formula, identity, type KernelStep, type Mapping, type Sink } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { broadcastView, viewOf } from "../trace/views.ts";
import { type MapOptions, mapViews } from "./copy.ts";
import { asTheyLie } from "./order.ts";

/** Applies a formula to operands that are broadcast together. Narrow integers reach it as i32, and leave as such. */
export function map<S extends Size>(
  trace: Trace,
  inputs: readonly Operand<S>[],
  type: Omit<TensorType, "shape">,
  formula: Formula,
  options?: MapOptions,
): Operand<S> {
  const whole = broadcast(...inputs.map((input) => input.shape));
  return asTheyLie(trace, inputs, (moved, order) => {
    const shape = order?.map((axis) => whole[axis]) ?? whole;
    const output = newOperand({ ...type, shape });
    const sources = moved.map((input) => broadcastView(input, shape));
    mapViews(trace, shape, sources, viewOf(output), formula, options);
    return output;
  }) as Operand<S>;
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
