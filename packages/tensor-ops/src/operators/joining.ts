import { normalizeAxis, type TensorType } from "@kernlet/tensor-types";
import { mapViews } from "../layout/copy.ts";
import { asTheyLie, placeOf } from "../layout/order.ts";
import { isQuantized, requireSameType, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { type ActivationOptions, finish, resultType } from "../quantization/real.ts";
import { plus, type Size, times } from "../sizes/arithmetic.ts";
import { denseStrides } from "../sizes/shapes.ts";
import { newOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";

/** The options of {@link concat} and {@link stack}. */
export interface ConcatOptions extends ActivationOptions {
  /** 0 by default. */
  readonly axis?: number;
}

function join(trace: Trace, parts: readonly Operand[], axis: number, type: Omit<TensorType, "shape">): Operand {
  const length = parts.map(({ shape }) => shape[axis]).reduce(plus);
  const output = newOperand({ ...type, shape: parts[0].shape.with(axis, length) });
  const strides = denseStrides(output.shape);
  let start: Size = 0;
  for (const part of parts) {
    mapViews(trace, part.shape, [viewOf(part)], viewOf(output, strides, times(start, strides[axis])));
    start = plus(start, part.shape[axis]);
  }
  return output;
}

/** Joins tensors along an axis, and scalars into a vector. Quantized ones are brought to the result's scale. */
export const concat = movement(
  "concat",
  ["...parts"],
  (trace, [given], options: ConcatOptions) => {
    const parts = given.map((part) => (part.shape.length === 0 ? reshaped(part, [1]) : part));
    const [first] = parts;
    const axis = normalizeAxis(options.axis ?? 0, first.shape.length);
    requireSameType(parts);
    for (const part of parts) requireShape("each part", part, first.shape.with(axis, part.shape[axis] ?? 1));
    const type = resultType(first, options);
    if (parts.some(isQuantized)) for (const part of parts) requireType("each part", part, "quantized");
    const sources = parts.map((part) => finish(trace, part, type, options.activation));
    return asTheyLie(trace, sources, (moved, order) => join(trace, moved, placeOf(axis, order), type));
  },
  { options: ["axis", "activation"] },
);

/** Joins tensors of one shape along a new axis. */
export const stack = defineOpenOperator(
  "stack",
  ["...parts"],
  (trace, [parts], options: ConcatOptions) => {
    const { shape } = parts[0];
    const axis = normalizeAxis(options.axis ?? 0, shape.length + 1);
    for (const part of parts) requireShape("each part", part, shape);
    const slices = parts.map((part) => reshaped(part, shape.toSpliced(axis, 0, 1)));
    return concat.on(trace, slices, options)[0];
  },
  { options: ["axis", "activation"] },
);
