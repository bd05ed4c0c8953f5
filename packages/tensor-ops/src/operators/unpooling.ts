import { constant, type Range, type Value } from "@kernlet/kerngen";
import { stridesOf } from "@kernlet/tensor-types";
import { filled } from "../kernels/scatter.ts";
import { slidesOf } from "../layout/geometry.ts";
import { invalidArgument, requireIntegers, requireRank, requireShape, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { finish } from "../quantization/real.ts";
import type { Slide } from "../trace/backend.ts";
import { coordinatesOf, loopInPieces, loopOver, offsetOf, parallelRows } from "../trace/loops.ts";
import { newOperand } from "../trace/operand.ts";
import type { PoolOptions } from "./pooling.ts";

const LEAST_FLOAT32 = -(2 ** 128 - 2 ** 104);
/** MediaPipe adds this to a place, so that a reader of low precision still truncates it rightly. */
const PLACE_MARGIN = 0.1;

/** Where an output's window starts along one axis, and which of its taps lie inside the input. */
function windowAt({ input, taps, stride, before }: Slide<number>, output: Value): { start: Value; inside: Range } {
  const start = output.mul(stride).sub(before);
  return { start, inside: { from: start.neg().max(0), to: start.neg().add(input).min(taps) } };
}

/**
 * The largest value in each window of `[batches, height, width, channels]`, and its first place in that window.
 * As in MediaPipe, a place is the float32 `row * windowWidth + column + 0.1`.
 */
export const maxPoolWithPlaces2d = defineOperator(
  "maxPoolWithPlaces2d",
  ["input"],
  (trace, [input], options: PoolOptions) => {
    requireType("the input", input, "float32");
    requireRank("the input", input, 4);
    const [batches, height, width, channels] = input.shape;
    const [y, x] = slidesOf([height, width], options.window, { padding: options.padding, strides: options.strides });
    const type = { dtype: input.dtype, shape: [batches, y.output, x.output, channels] };
    const [largest, places] = [newOperand(type), newOperand(type)];
    const { lanes } = trace.target;
    trace.kernel({
      name: "poolWithPlaces",
      inputs: [input],
      outputs: [largest, places],
      build(k, [image, ...results]) {
        parallelRows(k, trace.target, batches * y.output, x.output, (task, inPieces) => {
          const [batch, outputRow] = coordinatesOf(task, [batches, y.output]);
          inPieces(1, (outputColumn) => {
            const [rows, columns] = [windowAt(y, outputRow), windowAt(x, outputColumn)];
            loopInPieces(k, channels, lanes, (channel, count) => {
              const [best, place] = [LEAST_FLOAT32, PLACE_MARGIN].map((first) =>
                k.variable(constant("f32", first, lanes)),
              );
              k.loop(rows.inside, (row) =>
                k.loop(columns.inside, (column) => {
                  const from = [batch, rows.start.add(row), columns.start.add(column), channel];
                  const value = image.load(offsetOf(from, stridesOf(input.shape)), lanes, { count });
                  const isLarger = value.gt(best.get());
                  place.set(isLarger.select(row.mul(x.taps).add(column).to("f32").add(PLACE_MARGIN), place.get()));
                  best.set(isLarger.select(value, best.get()));
                }),
              );
              const to = offsetOf([batch, outputRow, outputColumn, channel], stridesOf(type.shape));
              for (const [i, result] of [best, place].entries()) results[i].store(to, result.get(), { count });
            });
          });
        });
      },
    });
    return [finish(trace, largest, type, options.activation), places] as const;
  },
  { options: ["window", "padding", "strides", "activation"] },
);

/** The options of {@link maxUnpool2d}. */
export type UnpoolOptions = Pick<PoolOptions, "window" | "strides">;

/**
 * Puts each value back at the place that {@link maxPoolWithPlaces2d} gave for it, among zeros. The result is `window`
 * times as high and wide as the input. A place outside it is skipped, and of two values for one place the later stays.
 */
export const maxUnpool2d = defineOperator(
  "maxUnpool2d",
  ["input", "places"],
  (trace, [input, places], options: UnpoolOptions) => {
    const { window, strides = [1, 1] } = options;
    requireType("the input", input, "float32");
    requireType("the places", places, "float32");
    requireRank("the input", input, 4);
    requireShape("the places", places, input.shape);
    requireIntegers("the window", window, 2, 1);
    requireIntegers("strides", strides, 2, 1);
    if (strides.some((stride, axis) => stride > window[axis])) {
      throw invalidArgument(`the strides [${strides}] are larger than the window [${window}]`);
    }
    const [batches, rows, columns, channels] = input.shape;
    const [height, width] = [rows * window[0], columns * window[1]];
    const output = filled(trace, { dtype: input.dtype, shape: [batches, height, width, channels] }, 0);
    trace.kernel({
      name: "unpool",
      inputs: [input, places],
      outputs: [output],
      build(k, [values, positions, result]) {
        k.parallel(batches, (batch) =>
          loopOver(k, [rows, columns, channels], ([row, column, channel]) => {
            const from = offsetOf([batch, row, column, channel], stridesOf(input.shape));
            const [down, across] = coordinatesOf(positions.load(from).to("i32"), window);
            const [y, x] = [row.mul(strides[0]).add(down), column.mul(strides[1]).add(across)];
            k.if(y.ge(0).and(y.lt(height)).and(x.ge(0)).and(x.lt(width)), () =>
              result.store(offsetOf([batch, y, x, channel], stridesOf(output.shape)), values.load(from)),
            );
          }),
        );
      },
    });
    return output;
  },
  { options: ["window", "strides"] },
);
