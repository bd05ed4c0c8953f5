import { elementCount, formatShape, KernletError, type Shape, type TypedArray } from "@kernlet/tensor-types";
import { mapViews } from "../../layout/copy.ts";
import {
  invalidArgument,
  invalidShape,
  perTensor,
  requireSameType,
  requireShape,
  requireType,
} from "../../operator/checks.ts";
import { deriveConstant, type FixedOperand, isConstant, newOperand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { viewOf } from "../../trace/views.ts";
import type { Stack } from "./matrix.ts";

/** An operand that must be there, with this shape. */
export function shaped(name: string, operand: FixedOperand | undefined, shape: Shape): FixedOperand {
  if (!operand) throw invalidArgument(`${name} must be given`);
  requireShape(name, operand, shape);
  return operand;
}

/** A state as `[batches, size]`. Only its number of elements has to fit. */
export function stateOf(name: string, state: FixedOperand, batches: number, size: number): FixedOperand {
  requireType(name, state, "float32", "quantized");
  if (state.dtype !== "float32") perTensor("state", state);
  if (elementCount(state.shape) !== batches * size) {
    throw invalidShape(`${name} must have shape [${batches}, ${size}], got ${formatShape(state.shape)}`);
  }
  return reshaped(state, [batches, size]);
}

/** The scale of float32 weights, which is 1, or of integer ones in which 0 stands for 0. */
export function scaleOf(weights: FixedOperand): number {
  if (weights.dtype === "float32") return 1;
  const { scale, zeroPoint } = perTensor("weight tensor", weights);
  if (zeroPoint !== 0)
    throw new KernletError("InvalidQuantization", `weights need a zero point of 0, got ${zeroPoint}`);
  return scale;
}

/** A bias of `size` elements. One that is int32 is given the scale that the layer implies for it. */
export function biasOf(bias: FixedOperand | undefined, size: number, scale: number): FixedOperand {
  const present = shaped("each bias", bias, [size]);
  requireType("each bias", present, "float32", "int32");
  return present.dtype === "float32" ? present : { ...present, quantization: { scale, zeroPoint: 0 } };
}

/** Tensors of one shape, joined along their first axis. Constants are joined once, as the model loads. */
export function joined(trace: Trace, parts: readonly FixedOperand[]): FixedOperand {
  requireSameType(parts);
  const [first] = parts;
  if (parts.length === 1) return first;
  const type = { dtype: first.dtype, shape: first.shape.with(0, parts.length * first.shape[0]) };
  const size = elementCount(first.shape);
  if (parts.every(isConstant)) {
    return deriveConstant(parts, "joined", type, (result, ...tensors) => {
      for (const [i, { data }] of tensors.entries()) result.set(data as TypedArray as never, i * size);
    });
  }
  const result = newOperand(type);
  for (const [i, part] of parts.entries()) mapViews(trace, [size], [viewOf(part, [1])], viewOf(result, [1], i * size));
  return result;
}

/** Checks one matrix for each gate, and stacks them. */
export function stackOf(trace: Trace, name: string, given: readonly (FixedOperand | undefined)[], shape: Shape): Stack {
  const parts = given.map((part) => shaped(name, part, shape));
  requireType(name, parts[0], "float32", "int8", "int4");
  if (shape.includes(0)) throw invalidShape(`${name} must not be empty, got ${formatShape(shape)}`);
  return { weights: joined(trace, parts), scales: parts.map(scaleOf) };
}
