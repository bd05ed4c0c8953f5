import { filled } from "../kernels/scatter.ts";
import { sequence } from "../kernels/sequence.ts";
import { copyOf, copyStrided } from "../layout/copy.ts";
import { movedType, requireSingle, zeroOf } from "../layout/moved.ts";
import { invalidArgument, requireSameType, requireSizes, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { atLeast, minus, pin, quotientUp, times } from "../sizes/arithmetic.ts";
import { broadcast, countOf, denseStrides, repeatingStrides, type Sizes } from "../sizes/shapes.ts";
import { elementsOf } from "../trace/evaluate.ts";
import { checkSizes, constantValue, isConstant, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** A tensor of `shape` that holds one value everywhere. */
export const fill = movement("fill", ["shape:sizes", "value"], (trace, [shape, value]) => {
  requireSingle("the value", value);
  return filled(trace, movedType(value, shape), value);
});

/** Zeros of the input's type and shape. */
export const zerosLike = movement("zerosLike", ["input"], (trace, [input]) => filled(trace, input, zeroOf(input)));

function repeated(trace: Trace, input: Operand, shape: Sizes): Operand {
  const strides = repeatingStrides(input.shape, shape);
  if (countOf(shape) === countOf(input.shape)) return reshaped(input, shape);
  const repeats = { source: input, shape, strides, offset: 0 };
  return copyOf(trace, repeats, { repeats });
}

/** Repeats a tensor along its axes of size 1, and along new leading ones, until it has `shape`. */
export const broadcastTo = movement("broadcastTo", ["input", "shape:sizes"], (trace, [input, shape]) =>
  repeated(trace, input, checkSizes(shape)),
);

/** Repeats a tensor until it has the shape that its own and `shape` broadcast to. */
export const expand = movement("expand", ["input", "shape:sizes"], (trace, [input, shape]) =>
  repeated(trace, input, broadcast(input.shape, checkSizes(shape))),
);

/** Repeats a whole tensor `repeats[i]` times along each axis `i`. */
export const tile = movement("tile", ["input", "repeats:sizes"], (trace, [input, repeats]) => {
  requireSizes("the repeats", repeats, input.shape.length, 0);
  if (repeats.every((count) => count === 1)) return input;
  const pairs = input.shape.flatMap((size, axis) => [repeats[axis], size]);
  const strides = denseStrides(input.shape).flatMap((stride) => [0, stride]);
  const shape = input.shape.map((size, axis) => times(repeats[axis], size));
  return reshaped(copyStrided(trace, input, pairs, strides), shape);
});

/** The options of {@link range}. */
export interface RangeOptions {
  /** As in NumPy, steps that lead away from the limit give no numbers, and a float64 quotient decides the length. */
  readonly likeNumpy?: boolean;
}

/** The numbers from `start` up to, but without, `limit`. Each is the one before it plus `step`. */
export const range = defineOpenOperator(
  "range",
  ["start:known", "limit:known", "step:known"],
  (trace, inputs, { likeNumpy }: RangeOptions) => {
    const { dtype } = inputs[0];
    requireSameType(inputs);
    requireType("the start", inputs[0], "float32", "float64", "int16", "int32", "int64");
    const isFloat = dtype.startsWith("float");
    for (const input of inputs) requireSingle("each input", input);
    const [first, last, stride] = inputs.map(({ storage }) => (isFloat ? undefined : elementsOf(storage)[0]));
    if (!inputs.every(isConstant) && first !== undefined && last !== undefined && stride) {
      const span = times(minus(last, first), Math.sign(pin(stride)));
      if (atLeast(span, 0)) return sequence(trace, dtype, quotientUp(span, Math.abs(pin(stride))), first, pin(stride));
    }
    const [start, limit, step] = inputs.map((input) => constantValue(input).data[0] as number | bigint);
    if (!((step > 0 && start <= limit) || (step < 0 && start >= limit))) {
      if (likeNumpy && Number(step)) return sequence(trace, dtype, 0);
      throw invalidArgument(`steps of ${step} do not lead from ${start} to ${limit}`);
    }
    // A float32 quotient decides the length, so that steps of 0.1 from 0 to 1 are 10.
    const round = dtype === "float32" && !likeNumpy ? Math.fround : Number;
    const span = isFloat ? Number(limit) - Number(start) : Number(BigInt(limit) - BigInt(start));
    return sequence(trace, dtype, Math.ceil(Math.abs(round(round(span) / Number(step)))), start, step);
  },
  { options: ["likeNumpy"] },
);
