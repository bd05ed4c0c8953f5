// Pools over 1 to 3 spatial axes.
import { constant } from "@kernlet/kerngen";
import { elementCount, integerRange } from "@kernlet/tensor-types";
import { COMBINERS } from "../formulas/reducers.ts";
import { foldWindows, type PoolWindowOptions, poolSlides } from "../kernels/pool.ts";
import { type ChannelOptions, withChannelsLast } from "../layout/channels.ts";
import { map } from "../layout/map.ts";
import { type Edges, padWith } from "../layout/pad.ts";
import { requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import { type ActivationOptions, finish, resultType, toReal } from "../quantization/real.ts";
import { greater, minus, plus } from "../sizes/arithmetic.ts";
import type { Pooling, Slide } from "../trace/backend.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { mean, reduceMax, sum } from "./reduction.ts";

/** The options of a pool over 1 to 3 spatial axes. */
export interface AnyPoolOptions extends PoolWindowOptions, ActivationOptions, ChannelOptions {}

/** The options of {@link averagePool}. */
export interface AveragePoolOptions extends AnyPoolOptions {
  /** Takes the padding as zeros. What `roundsUp` adds is still left out. */
  readonly countsPadding?: boolean;
}

const OPTIONS = ["window", "padding", "strides", "dilations", "roundsUp", "activation", "channelsFirst"] as const;

function coversAll({ input, output, taps, before, after }: Slide): boolean {
  return output === 1 && taps === input && before === 0 && after === 0;
}

/** @param whole The reduction that stands for a window as large as the image. */
function poolWith(
  trace: Trace,
  input: Operand,
  options: AnyPoolOptions,
  whole: typeof sum,
  overWindows: (image: Operand, slides: readonly Slide[]) => Operand,
): Operand {
  requireRank("the input", input, 3, options.window ? 5 : Infinity);
  const output = resultType(input, options);
  return withChannelsLast(trace, input, options, (image) => {
    const spatial = image.shape.slice(1, -1);
    const slides = options.window && poolSlides(spatial, options);
    const axes = spatial.map((_, axis) => axis + 1);
    const pooled =
      slides && !slides.every(coversAll)
        ? overWindows(image, slides)
        : whole.on(trace, image, axes, { keepDims: true, output })[0];
    return finish(trace, pooled, output, options.activation);
  });
}

function addWindows(trace: Trace, image: Operand, slides: readonly Slide[], last?: Pooling["finish"]): Operand {
  return foldWindows(trace, image, slides, { start: constant("f32", 0), combine: COMBINERS.sum, finish: last });
}

/** The largest value in each window of `[batches, ...spatial, channels]`. Padding is left out. */
export const maxPool = defineOpenOperator(
  "maxPool",
  ["input"],
  (trace, [input], options: AnyPoolOptions) => {
    requireType("the input", input, ...REALS, "int8", "uint8");
    const start =
      input.dtype === "float32" ? constant("f32", -Infinity) : constant("i32", integerRange(input.dtype)[0]);
    return poolWith(trace, input, options, reduceMax, (image, slides) =>
      foldWindows(trace, image, slides, { start, combine: COMBINERS.max }),
    );
  },
  { options: OPTIONS },
);

/** The sum of each window of `[batches, ...spatial, channels]`. */
export const sumPool = defineOpenOperator(
  "sumPool",
  ["input"],
  (trace, [input], options: AnyPoolOptions) => {
    requireType("the input", input, ...REALS);
    return poolWith(trace, input, options, sum, (image, slides) => addWindows(trace, toReal(trace, image), slides));
  },
  { options: OPTIONS },
);

/** The mean of each window of `[batches, ...spatial, channels]`. By default, padding is left out of the count. */
export const averagePool = defineOpenOperator(
  "averagePool",
  ["input"],
  (trace, [input], options: AveragePoolOptions) => {
    requireType("the input", input, ...REALS);
    const { countsPadding, roundsUp, padding } = options;
    const divide: Pooling["finish"] = (total, taps) => total.mul(constant("f32", 1).div(taps.max(1).to("f32")));
    return poolWith(trace, input, options, mean, (image, slides) => {
      const real = toReal(trace, image);
      if (!countsPadding || (roundsUp && (padding ?? "valid") === "valid"))
        return addWindows(trace, real, slides, divide);
      if (!roundsUp || typeof padding !== "object") {
        const count = elementCount(slides.map(({ taps }) => taps));
        return map(trace, [addWindows(trace, real, slides)], real, (total) => total.mul(1 / count));
      }
      // The padding counts and the overhang beyond it does not, so the padding becomes part of the image.
      const edges: Edges[] = [[0, 0], ...padding, [0, 0]];
      const inner = slides.map((slide, axis): Slide => {
        const [before, after] = padding[axis];
        return {
          ...slide,
          input: plus(slide.input, before + after),
          before: 0,
          after: greater(0, minus(slide.after, after)),
        };
      });
      return addWindows(trace, padWith(trace, real, edges, 0), inner, divide);
    });
  },
  { options: [...OPTIONS, "countsPadding"] },
);
