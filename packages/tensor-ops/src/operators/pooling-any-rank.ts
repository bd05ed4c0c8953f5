// Pools over 1 to 3 spatial axes, made of pools over two.
import { slidesOf } from "../layout/geometry.ts";
import { requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator, type Operator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import { finish, resultType, toReal } from "../quantization/real.ts";
import { countOf } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { averagePool2d, maxPool2d, type PoolOptions } from "./pooling.ts";

type Pool = Operator<["input"], PoolOptions>;

/** The options for two of the spatial axes. Nothing is pooled along an axis of -1. */
function along(axes: readonly number[], { window, strides, padding }: PoolOptions): PoolOptions {
  return {
    window: axes.map((axis) => window[axis] ?? 1),
    strides: axes.map((axis) => strides?.[axis] ?? 1),
    padding: typeof padding === "object" ? axes.map((axis) => padding[axis] ?? [0, 0]) : padding,
  };
}

function poolAnyRank(trace: Trace, pool: Pool, input: Operand, options: PoolOptions): Operand {
  requireType("the input", input, ...REALS);
  requireRank("the input", input, 3, 5);
  if (input.shape.length === 4) return pool.on(trace, input, options)[0];
  const [batches, ...spatial] = input.shape.slice(0, -1);
  const [channels] = input.shape.slice(-1);
  const sizes = slidesOf(spatial, options.window, options).map(({ output }) => output);
  const shape = [batches, ...sizes, channels];
  const { activation, output } = options;
  if (spatial.length === 1) {
    const row = reshaped(input, [batches, 1, ...spatial, channels]);
    return reshaped(pool.on(trace, row, { ...along([-1, 0], options), activation, output })[0], shape);
  }
  // The mean or the largest of a box is that of its planes' own. Real numbers between them leave one rounding.
  const [depth, ...plane] = spatial;
  const planes = reshaped(toReal(trace, input), [countOf([batches, depth]), ...plane, channels]);
  const [pooled] = pool.on(trace, planes, along([1, 2], options));
  const columns = reshaped(pooled, [batches, depth, countOf(sizes.slice(1)), channels]);
  const [boxes] = pool.on(trace, columns, along([0, -1], options));
  return finish(trace, reshaped(boxes, shape), resultType(input, options), activation);
}

/** {@link maxPool2d} of `[batches, ...spatial, channels]`, over 1 to 3 spatial axes. */
export const maxPool = defineOpenOperator(
  "maxPool",
  ["input"],
  (trace, [input], options: PoolOptions) => poolAnyRank(trace, maxPool2d, input, options),
  { options: ["window", "padding", "strides", "activation"] },
);

/** {@link averagePool2d} of `[batches, ...spatial, channels]`, over 1 to 3 spatial axes. */
export const averagePool = defineOpenOperator(
  "averagePool",
  ["input"],
  (trace, [input], options: PoolOptions) => poolAnyRank(trace, averagePool2d, input, options),
  { options: ["window", "padding", "strides", "activation"] },
);
