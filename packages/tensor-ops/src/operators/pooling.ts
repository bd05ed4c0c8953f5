import { quantizeValue } from "@kernlet/convert";
import { constant, type Value } from "@kernlet/kerngen";
import { elementCount, integerRange, sameQuantization } from "@kernlet/tensor-types";
import { COMBINERS } from "../formulas/reducers.ts";
import { slidesOf, type WindowOptions } from "../layout/geometry.ts";
import { map } from "../layout/map.ts";
import { isQuantized, requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import { type ActivationOptions, finish, resultType, toReal } from "../quantization/real.ts";
import { pool, reduce } from "../schedules/dispatch.ts";
import { isFixed, pin } from "../sizes/arithmetic.ts";
import type { Pooling } from "../trace/backend.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { mean } from "./reduction.ts";

/** Below this, a float32 quotient is a tie only if the exact one is. */
const EXACT_SUMS = 2 ** 23;

/** The options of a pooling operator. */
export interface PoolOptions extends Omit<WindowOptions, "dilations">, ActivationOptions {
  /** Its size along each spatial axis. */
  readonly window: readonly number[];
}

function poolWindows(
  trace: Trace,
  input: Operand,
  { window, padding, strides }: PoolOptions,
  how: Omit<Pooling, "input" | "slides">,
): Operand {
  requireRank("the input", input, 4);
  return pool(trace, { input, slides: slidesOf(input.shape.slice(1, 3), window, { padding, strides }), ...how });
}

/** The largest value in each window of `[batches, height, width, channels]`. Padding is left out. */
export const maxPool2d = defineOpenOperator(
  "maxPool2d",
  ["input"],
  (trace, [input], options: PoolOptions) => {
    requireType("the input", input, ...REALS);
    const start =
      input.dtype === "float32" ? constant("f32", -Infinity) : constant("i32", integerRange(input.dtype)[0]);
    const largest = poolWindows(trace, input, options, { start, combine: (total, element) => element.max(total) });
    return finish(trace, largest, resultType(input, options), options.activation);
  },
  { options: ["window", "padding", "strides", "activation"] },
);

/** The mean of stored integers, with halves away from 0. The sum's size is at most `largest`. */
function roundedMean(total: Value, taps: Value, largest: number): Value {
  // Vectors have no integer division.
  if (largest < EXACT_SUMS) return quantizeValue(total.to("f32"), "int32", taps.to("f32"), 0);
  return total.add(total.lt(0).select(taps.shr(1).neg(), taps.shr(1))).div(taps);
}

/**
 * The mean of each window of `[batches, height, width, channels]`. Padding is left out of the sum and the count.
 * If a quantized result has the input's scale and zero point, halves go away from a stored 0.
 */
export const averagePool2d = defineOpenOperator(
  "averagePool2d",
  ["input"],
  (trace, [input], options: PoolOptions) => {
    requireType("the input", input, ...REALS);
    requireRank("the input", input, 4);
    const type = resultType(input, options);
    const slides = slidesOf(input.shape.slice(1, 3), options.window, options);
    const isGlobal = slides.every(
      ({ input, output, taps, before }) => isFixed(input) && output === 1 && taps - pin(before) >= input,
    );
    const count = elementCount(slides.map(({ input, taps }) => (isFixed(input) ? Math.min(input, taps) : taps)));
    const largest = count * (input.dtype === "int16" ? 2 ** 15 + 1 : 2 ** 8);
    if (isQuantized(input) && sameQuantization(input.quantization, type.quantization) && largest < 2 ** 31) {
      const sum = { start: constant("i32", 0), combine: COMBINERS.sum };
      const divide = (total: Value, taps: Value = constant("i32", count)): Value => roundedMean(total, taps, largest);
      const means = isGlobal
        ? map(trace, [reduce(trace, input, [1, 2], { ...sum, type: { dtype: "int32" } })], input, divide)
        : poolWindows(trace, input, options, { ...sum, finish: divide });
      return finish(trace, means, type, options.activation);
    }
    if (isGlobal) {
      return finish(
        trace,
        mean.on(trace, input, [1, 2], { keepDims: true, output: type })[0],
        type,
        options.activation,
      );
    }
    const means = poolWindows(trace, toReal(trace, input), options, {
      start: constant("f32", 0),
      combine: (total, element) => total.add(element),
      finish: (total, taps) => total.mul(constant("f32", 1).div(taps.to("f32"))),
    });
    return finish(trace, means, type, options.activation);
  },
  { options: ["window", "padding", "strides", "activation"] },
);

/** The root of the mean square of each window of `[batches, height, width, channels]`. Padding is left out. */
export const l2Pool2d = defineOpenOperator(
  "l2Pool2d",
  ["input"],
  (trace, [input], options: PoolOptions) => {
    requireType("the input", input, "float32");
    const squares = map(trace, [input], input, (x) => x.mul(x));
    const [means] = averagePool2d.on(trace, squares, { ...options, activation: undefined });
    return finish(
      trace,
      map(trace, [means], input, (x) => x.sqrt()),
      input,
      options.activation,
    );
  },
  { options: ["window", "padding", "strides", "activation"] },
);
