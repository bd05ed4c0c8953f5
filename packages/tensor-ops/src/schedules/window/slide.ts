import { constant, type Index, type KernelBuilder, type Range, type Value } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import { produce } from "../../layout/map.ts";
import { isFixed, minus, pin, plus, quotientUp, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf } from "../../sizes/shapes.ts";
import type { Slide } from "../../trace/backend.ts";
import { coordinatesOf, indexOf, loopInPieces, offsetOf, parallel, sizeValue } from "../../trace/loops.ts";
import type { Operand } from "../../trace/operand.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Trace } from "../../trace/trace.ts";

/** Wider windows, or more padding than this, are walked by loops instead of unrolled. */
const MOST_UNROLLED_TAPS = 9;
const MOST_UNROLLED_PADDING = 16;

/** A piece of the channel axis. */
export interface Channels {
  readonly start: Value;
  readonly count: number;
}

/** How a window's taps are combined, channel by channel. Values come as lists of vectors that span `width` channels. */
export interface Fold {
  readonly width: number;
  /** How many neighbouring taps one step takes. More than 1 needs a window that `isUnrolled`. */
  readonly group: number;
  /** How many outputs along a row are worked on at once. */
  readonly outputs: number;
  start(channels: Channels): Value[];
  load(index: Value, count: number): Value;
  /** Makes one step's operands of its taps, of which those in the padding are missing. */
  gather(taps: readonly (Value | undefined)[]): Value[];
  weights?(row: Value, step: Index, channels: Channels): Value[];
  combine(total: Value, input: Value, weight: Value): Value;
  /** @param taps How many taps lay inside the input. */
  finish?(total: Value, taps: Value): Value;
}

interface Job {
  readonly k: KernelBuilder;
  readonly fold: Fold;
  readonly sink: Sink;
  readonly y: Slide;
  readonly x: Slide;
  readonly channels: number;
  /** For the output row at hand: its first pixel, where its window's first row starts, and the rows inside the input. */
  readonly pixel: Value;
  readonly origin: Value;
  readonly rows: Range;
}

export function isUnrolled(slide: Slide): slide is Slide<number> {
  const { input, taps, before, after, stride } = slide;
  return (
    isFixed(input) && taps <= MOST_UNROLLED_TAPS && Math.max(pin(before), pin(after)) <= MOST_UNROLLED_PADDING * stride
  );
}

/** The taps of an output that lie inside the input. */
function tapsInside({ input, taps, stride, dilation, before, after }: Slide, output: Value): Required<Range> {
  const first = output.mul(stride).sub(indexOf(before));
  const tapsBelow = (limit: Size): Value =>
    first
      .neg()
      .add(indexOf(plus(limit, dilation - 1)))
      .max(0)
      .div(dilation)
      .min(taps);
  return { from: before ? tapsBelow(0) : 0, to: after ? tapsBelow(input) : taps, step: 1 };
}

function lengthOf({ from = 0, to }: Range): Value {
  return constant("i32", 0).add(to).sub(from);
}

function finishOutput(job: Job, column: Value, { start, count }: Channels, totals: Value[], taps: Index): void {
  const { finish } = job.fold;
  const results = finish ? totals.map((total) => finish(total, lengthOf(job.rows).mul(taps))) : totals;
  job.sink(job.pixel.add(column), start, results, count);
}

/**
 * Computes `outputs` neighbours from `column` on. Each input is loaded once a row and serves all that need it.
 * @param isInside Whether a place, counted from the first tap of the first output, lies inside the input.
 */
function foldTile(job: Job, column: Value, outputs: number, isInside: (at: number) => boolean): void {
  const { k, fold, x, y } = job;
  const steps = Array.from({ length: Math.ceil(x.taps / fold.group) }, (_, step) => step);
  const uses = Array.from({ length: outputs }, (_, output) =>
    steps.map((step) => ({ output, step, at: output * x.stride + step * fold.group * x.dilation })),
  ).flat();
  const places = [...new Set(uses.map(({ at }) => at))].sort((a, b) => a - b);
  const isRead = (at: number): boolean =>
    isInside(at) && uses.some((use) => at >= use.at && at <= use.output * x.stride + (x.taps - 1) * x.dilation);

  loopInPieces(k, job.channels, fold.width, (start, count) => {
    const channels = { start, count };
    const firsts = fold.start(channels);
    const totals = Array.from({ length: outputs }, () => firsts.map((first) => k.variable(first)));
    k.loop(job.rows, (row) => {
      const line = job.origin
        .add(
          offsetOf([row, column], [times(y.dilation, x.input), x.stride])
            .sub(indexOf(x.before))
            .mul(job.channels),
        )
        .add(start);
      const weights = steps.map((step) => fold.weights?.(row, step, channels) ?? []);
      const loaded = new Map<number, Value>();
      const load = (at: number): Value | undefined => {
        if (isRead(at) && !loaded.has(at)) loaded.set(at, fold.load(line.add(at * job.channels), count));
        return loaded.get(at);
      };
      for (const place of places) {
        const taps = Array.from({ length: fold.group }, (_, tap) => load(place + tap * x.dilation));
        if (taps.every((tap) => tap === undefined)) continue;
        const inputs = fold.gather(taps);
        for (const { output, step } of uses.filter(({ at }) => at === place)) {
          for (const [v, total] of totals[output].entries())
            total.set(fold.combine(total.get(), inputs[v], weights[step][v]));
        }
      }
    });
    totals.forEach((own, output) => {
      const taps = Array.from({ length: x.taps }, (_, tap) => output * x.stride + tap * x.dilation).filter(isInside);
      finishOutput(
        job,
        column.add(output),
        channels,
        own.map((total) => total.get()),
        taps.length,
      );
    });
  });
}

/** One loop covers the outputs that are clear of the padding. The rest need code of their own, so they are kept few. */
function foldUnrolledRow(job: Job, x: Slide<number>): void {
  const { k } = job;
  const most = job.fold.outputs;
  const insideAt =
    (column: number) =>
    (at: number): boolean =>
      column * x.stride - x.before + at >= 0 && column * x.stride - x.before + at < x.input;
  const unroll = (from: number, to: number): void => {
    for (let at = from; at < to; at += most) foldTile(job, constant("i32", at), Math.min(most, to - at), insideAt(at));
  };
  const first = Math.ceil(x.before / x.stride);
  const inner = x.output - first - Math.ceil(x.after / x.stride);
  if (inner <= most + 1) {
    unroll(0, x.output);
    return;
  }
  const size = Math.floor(inner / Math.ceil(inner / most));
  const end = first + inner - (inner % size);
  unroll(0, first);
  k.loop({ from: first, to: end, step: size }, (column) => foldTile(job, column, size, insideAt(first)));
  unroll(end, x.output);
}

/** Computes one output, with loops over the taps that lie inside the input. */
function foldLooped(job: Job, column: Value): void {
  const { k, fold, x, y } = job;
  const columns = tapsInside(x, column);
  loopInPieces(k, job.channels, fold.width, (start, count) => {
    const channels = { start, count };
    const totals = fold.start(channels).map((first) => k.variable(first));
    k.loop(job.rows, (row) => {
      k.loop(columns, (tap) => {
        const pixel = offsetOf([row, column, tap], [times(y.dilation, x.input), x.stride, x.dilation]).sub(
          indexOf(x.before),
        );
        const inputs = fold.gather([fold.load(job.origin.add(pixel.mul(job.channels)).add(start), count)]);
        const weights = fold.weights?.(row, tap, channels) ?? [];
        for (const [v, total] of totals.entries()) total.set(fold.combine(total.get(), inputs[v], weights[v]));
      });
    });
    finishOutput(
      job,
      column,
      channels,
      totals.map((total) => total.get()),
      lengthOf(columns),
    );
  });
}

/** In a row of an open length, tiles cover what is clear of the padding, and the outputs around them go one by one. */
function foldOpenRow(job: Job): void {
  const { k, x } = job;
  const { outputs } = job.fold;
  const length = sizeValue(x.output);
  const first = sizeValue(quotientUp(x.before, x.stride)).min(length);
  const clear = sizeValue(quotientUp(minus(plus(x.input, x.before), (x.taps - 1) * x.dilation), x.stride)).min(length);
  const tiled = clear.sub(first).max(0).div(outputs).mul(outputs);
  k.loop({ from: first, to: first.add(tiled), step: outputs }, (column) => foldTile(job, column, outputs, () => true));
  k.loop(length.sub(tiled), (at) => foldLooped(job, at.lt(first).select(at, at.add(tiled))));
}

/** Where a window moves: over the height and width of images. */
export interface Window {
  readonly batches: Size;
  readonly slides: readonly Slide[];
  readonly channels: number;
}

export function windowOver({ shape }: Operand, slides: readonly Slide[]): Window {
  return { batches: shape[0], slides, channels: pin(shape[3]) };
}

/** Writes a kernel that folds each window. Taps in the padding are left out, not read as zeros. */
export function writeWindow(
  k: KernelBuilder,
  sink: Sink,
  { batches, slides: [y, x], channels }: Window,
  fold: Fold,
): void {
  parallel(k, times(batches, y.output), (task) => {
    const [batch, row] = coordinatesOf(task, [batches, y.output]);
    const origin = offsetOf([batch, row], [y.input, y.stride])
      .sub(indexOf(y.before))
      .mul(indexOf(times(x.input, channels)));
    const pixel = task.mul(indexOf(x.output));
    const job: Job = { k, fold, sink, y, x, channels, pixel, origin, rows: tapsInside(y, row) };
    if (isUnrolled(x)) foldUnrolledRow(job, x);
    else if (!isFixed(job.x.input) && job.x.taps <= MOST_UNROLLED_TAPS) foldOpenRow(job);
    else k.loop(indexOf(job.x.output), (column) => foldLooped(job, column));
  });
}

/** Adds a kernel that gives a value for each channel of each window, and returns them. */
export function produceWindows(
  trace: Trace,
  { batches, slides: [y, x], channels }: Window,
  type: Omit<TensorType, "shape">,
  kernel: Parameters<typeof produce>[3],
): Operand {
  const pixels = [batches, y.output, x.output];
  return produce(trace, { ...type, shape: [...pixels, channels] }, [countOf(pixels), channels], kernel);
}
