// Windows over any number of spatial axes, as pooling steps over two.
import { slidesOf, type WindowOptions } from "../layout/geometry.ts";
import type { Edges } from "../layout/pad.ts";
import { pool } from "../schedules/dispatch.ts";
import { countOf, type Sizes } from "../sizes/shapes.ts";
import type { Pooling, Slide } from "../trace/backend.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** A pool's window, and how it moves. */
export interface PoolWindowOptions extends WindowOptions {
  /** Its size along each spatial axis. By default it is the whole image. */
  readonly window?: readonly number[];
  /** Keeps a last window that reaches past the padding, unless it starts past the input. */
  readonly roundsUp?: boolean;
}

/** What writing a result and reading it again costs, in taps. */
const TAPS_OF_A_PASS = 8;

/** Like {@link slidesOf}, for a pool. */
export function poolSlides(sizes: Sizes, options: PoolWindowOptions): Slide[] {
  const { window = [], padding = "valid", roundsUp } = options;
  const slides = slidesOf(sizes, window, options);
  if (!roundsUp || padding === "same" || padding === "sameLower") return slides;
  const edges = slides.map(({ taps, stride, dilation }, axis): Edges<number> => {
    const [before, after] = padding === "valid" ? [0, 0] : padding[axis];
    return [before, Math.min(after + stride - 1, Math.max(after, (taps - 1) * dilation))];
  });
  return slidesOf(sizes, window, { ...options, padding: edges });
}

function standingStill(size: Slide["input"]): Slide {
  return { input: size, output: size, taps: 1, stride: 1, dilation: 1, before: 0, after: 0 };
}

/**
 * Combines each window of `[batches, ...spatial, channels]`. It may go axis by axis, so the result for a box must be
 * that for the results of its rows.
 */
export function foldWindows(
  trace: Trace,
  image: Operand,
  slides: readonly Slide[],
  how: Omit<Pooling, "input" | "slides">,
): Operand {
  const [channels] = image.shape.slice(-1);
  const pass = (input: Operand, outer: Sizes, [y, x]: readonly Slide[]): Operand =>
    pool(trace, { ...how, input: reshaped(input, [countOf(outer), y.input, x.input, channels]), slides: [y, x] });
  const [y, x] = [standingStill(1), ...slides].slice(-2);
  const goesByAxis = y.taps * x.taps > y.stride * x.taps + y.taps + TAPS_OF_A_PASS;
  const plane = goesByAxis ? [standingStill(y.input), x] : [y, x];
  const outputs = slides.map(({ output }) => output);
  let result = pass(image, image.shape.slice(0, Math.max(1, slides.length - 1)), plane);
  for (let axis = slides.length - (goesByAxis ? 2 : 3); axis >= 0; axis--) {
    const across = standingStill(countOf(outputs.slice(axis + 1)));
    result = pass(result, image.shape.slice(0, axis + 1), [slides[axis], across]);
  }
  return reshaped(result, [image.shape[0], ...outputs, channels]);
}
