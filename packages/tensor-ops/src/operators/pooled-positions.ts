// Where a pool's largest values came from, and putting them back there.
import { constant, type Value } from "@kernlet/kerngen";
import { elementCount, stridesOf } from "@kernlet/tensor-types";
import { checkIndices } from "../kernels/check.ts";
import { type PoolWindowOptions, poolSlides } from "../kernels/pool.ts";
import { filled, requireIndices, scatterRows } from "../kernels/scatter.ts";
import { produce } from "../layout/map.ts";
import { requireIntegers, requireRank, requireShape, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import { pin } from "../sizes/arithmetic.ts";
import type { Slide } from "../trace/backend.ts";
import { coordinatesOf, offsetOf, parallelRows } from "../trace/loops.ts";

/** The options of {@link maxPoolPositions}. */
export interface PoolPositionOptions extends PoolWindowOptions {
  /** Counts through each channel with the first spatial axis fastest. */
  readonly columnMajor?: boolean;
}

/** The int64 position in all of `[batches, channels, ...spatial]` of the first largest value in each window. */
export const maxPoolPositions = defineOperator(
  "maxPoolPositions",
  ["input"],
  (trace, [input], options: PoolPositionOptions) => {
    requireType("the input", input, ...REALS, "int8", "uint8");
    requireRank("the input", input, 3, 5);
    const [batches, channels, ...spatial] = input.shape;
    const slides = poolSlides(spatial, options) as Slide<number>[];
    const sizes = slides.map(({ output }) => output);
    const [planes, pixels] = [batches * channels, elementCount(sizes)];
    const counting = options.columnMajor ? stridesOf(spatial.toReversed()).toReversed() : stridesOf(spatial);
    return produce(trace, { dtype: "int64", shape: [batches, channels, ...sizes] }, [planes, pixels], {
      name: "poolPositions",
      inputs: [input],
      build(k, [image], sink) {
        parallelRows(k, trace.target, planes, pixels, (plane, inPieces) =>
          inPieces(1, (pixel) => {
            const [origin, output] = [plane.mul(elementCount(spatial)), coordinatesOf(pixel, sizes)];
            const [best, position] = [k.variable(constant(image.wideElement, 0)), k.variable(constant("i32", -1))];
            const visit = (place: readonly Value[]): void => {
              if (place.length < slides.length) {
                const { input, taps, stride, dilation, before } = slides[place.length];
                const first = output[place.length].mul(stride).sub(before);
                const tapsBelow = (limit: number): Value =>
                  first
                    .neg()
                    .add(limit + dilation - 1)
                    .div(dilation);
                k.loop({ from: tapsBelow(0).max(0), to: tapsBelow(input).min(taps) }, (tap) =>
                  visit([...place, tap.mul(dilation).add(first)]),
                );
                return;
              }
              const value = image.load(origin.add(offsetOf(place, stridesOf(spatial))));
              k.if(position.get().lt(0).or(value.gt(best.get())), () => {
                best.set(value);
                position.set(origin.add(offsetOf(place, counting)));
              });
            };
            visit([]);
            sink(plane, pixel, [position.get().to("i64")], 1);
          }),
        );
      },
    });
  },
  { options: ["window", "padding", "strides", "dilations", "roundsUp", "columnMajor"] },
);

/**
 * Puts each value of `[batches, channels, ...spatial]` among zeros, at the position that {@link maxPoolPositions} gave
 * for it. Without a `shape`, the result is the smallest that such a pool could have had as its input.
 */
export const maxUnpool = defineOperator(
  "maxUnpool",
  ["input", "positions", "shape:ints?"],
  (trace, [input, positions, given], options: Pick<PoolWindowOptions, "window" | "strides" | "padding">) => {
    requireRank("the input", input, 3, 5);
    requireIndices("the positions", positions);
    requireShape("the positions", positions, input.shape);
    const { padding } = options;
    const sizes = poolSlides(input.shape.slice(2), options).map(({ input, taps, stride }, axis) => {
      const [before, after] = typeof padding === "object" ? padding[axis] : [0, 0];
      return (pin(input) - 1) * stride + taps - before - after;
    });
    const shape = given ?? [...input.shape.slice(0, 2), ...sizes];
    requireIntegers("the shape", shape, input.shape.length, 0);
    const zeros = filled(trace, { dtype: input.dtype, shape }, 0);
    checkIndices(trace, positions, elementCount(shape), "position {} is outside the {} elements of the result");
    return scatterRows(trace, zeros, positions, input, (_, value) => value);
  },
  { options: ["window", "strides", "padding"] },
);
