// Operators that combine each element's neighbours along any axis.
import { constant } from "@kernlet/kerngen";
import { elementCount, formatShape } from "@kernlet/tensor-types";
import { floatPower } from "../formulas/powers.ts";
import { COMBINERS, type Reducer } from "../formulas/reducers.ts";
import { walk } from "../kernels/walk.ts";
import { map } from "../layout/map.ts";
import {
  invalidArgument,
  invalidShape,
  requireIntegers,
  requireRank,
  requireSameType,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { mapReal, resultType, toReal } from "../quantization/real.ts";
import { pin } from "../sizes/arithmetic.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Formula } from "../trace/steps.ts";

export type { Reducer };

/** The options of {@link reduceWindow}. */
export interface ReduceWindowOptions {
  /** `"sum"` by default. */
  readonly reducer?: Reducer;
}

/**
 * Combines the one element of `initial` with those under a window, wherever the window fits in the input.
 * `window`, `strides` and `dilations` have a number for each axis. Any quantization is ignored.
 */
export const reduceWindow = defineOperator(
  "reduceWindow",
  ["input", "initial", "window:ints", "strides:ints?", "dilations:ints?"],
  (trace, [input, initial, window, ...spacing], { reducer = "sum" }: ReduceWindowOptions) => {
    if (!Object.hasOwn(COMBINERS, reducer)) throw invalidArgument(`there is no reducer "${reducer}"`);
    const { dtype, shape } = input;
    const isLogical = reducer === "all" || reducer === "any";
    if (!isLogical || dtype !== "bool") requireType("the input", input, "float32", "float64", "integer");
    requireSameType([input, initial]);
    if (elementCount(initial.shape) !== 1) {
      throw invalidShape(`initial must have one element, got ${formatShape(initial.shape)}`);
    }
    const [strides, dilations] = spacing.map((given) => given ?? shape.map(() => 1));
    for (const [name, sizes] of Object.entries({ window, strides, dilations })) {
      requireIntegers(name, sizes, shape.length, 1);
    }
    const combine = COMBINERS[reducer];
    // A window is a box, so it can be reduced one axis at a time.
    const reduced = shape.reduce<Operand>((source, size, axis) => {
      if (window[axis] === 1 && strides[axis] === 1) return source;
      const span = (window[axis] - 1) * dilations[axis] + 1;
      const length = Math.max(0, Math.floor((size - span) / strides[axis]) + 1);
      return walk(trace, source, axis, { dtype, length }, (k, { read, write }) =>
        k.loop(length, (position) => {
          const start = position.mul(strides[axis]);
          const total = k.variable(read(start));
          k.loop({ from: 1, to: window[axis] }, (tap) =>
            total.set(combine(total.get(), read(tap.mul(dilations[axis]).add(start)))),
          );
          write(position, total.get());
        }),
      );
    }, input);
    return map(trace, [reshaped(initial, []), reduced], { dtype }, combine);
  },
  { options: ["reducer"] },
);

/** The options of {@link localResponseNormalize}. */
export interface LocalResponseOptions extends OutputOptions {
  /** How many neighbours count on each side. 5 by default. */
  readonly radius?: number;
  /** 1 by default. */
  readonly bias?: number;
  /** 1 by default. */
  readonly alpha?: number;
  /** 0.5 by default. */
  readonly beta?: number;
}

/** `x / (bias + alpha * sum)^beta`, where `sum` adds the squares of `x` and its neighbours along the last axis. */
export const localResponseNormalize = defineOpenOperator(
  "localResponseNormalize",
  ["input"],
  (trace, [input], options: LocalResponseOptions) => {
    const { radius = 5, bias = 1, alpha = 1, beta = 0.5 } = options;
    requireIntegers("radius", [radius], 1, 0);
    requireType("the input", input, ...REALS);
    requireRank("the input", input, 1, Infinity);
    const axis = input.shape.length - 1;
    const length = pin(input.shape[axis]);
    const reach = Math.min(radius, length);
    const real = toReal(trace, input);
    const sums = walk(trace, real, axis, { dtype: "float32", length }, (k, { read, write }) =>
      k.loop(length, (centre) => {
        const sum = k.variable(constant("f32", 0));
        k.loop({ from: centre.sub(reach).max(0), to: centre.add(reach + 1).min(length) }, (position) => {
          const x = read(position);
          sum.set(x.mulAdd(x, sum.get()));
        });
        write(centre, sum.get());
      }),
    );
    const scale: Formula = (x, sum) =>
      x.mul(trace.formula("pow", floatPower)(sum.mulAdd(alpha, bias), constant("f32", -beta)));
    return mapReal(trace, [real, sums], resultType(input, options), scale, { wide: true });
  },
  { options: ["radius", "bias", "alpha", "beta"] },
);
