// Depthwise convolution and pooling: a thread for each vector of channels in each window.
import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { coordinatesOf, offsetOf, planned, sizeValue } from "@kernlet/tensor-ops/scheduling";
import {
  type Combination,
  type Convolution,
  countOf,
  indexOf,
  type Operand,
  type Pooling,
  pin,
  type Sink,
  type Size,
  type Slide,
  type Trace,
} from "@kernlet/tensor-ops/steps";
import { zeroPointOf } from "./convolution.ts";
import { inSlices, type Slicing, slicingFor } from "./slices.ts";
import { produceOnGpu, type Traits } from "./traits.ts";
import { lanesFitting, listOf } from "./vectors.ts";

/** The loads of this many taps are in flight at once. */
const MOST_UNROLLED_TAPS = 7;
/** A smaller window is not worth sharing among threads. */
const LEAST_SLICED_TAPS = 64;

interface Windows {
  readonly batches: Size;
  readonly channels: number;
  readonly slides: readonly Slide[];
  readonly lanes: number;
  /** The axis whose taps are the steps. */
  readonly outer: number;
  readonly slicing: Slicing;
}

/** What to do with a window's taps. */
interface Fold extends Combination {
  /** Adds the channels that lie at `index`, for a tap counted row by row. */
  add(total: Value, index: Value, tap: Value, channel: Value): Value;
  finish(total: Value, taps: Value, channel: Value): Value;
}

function windowsOver({ shape }: Operand, slides: readonly Slide[]): Windows {
  const [[y, x], channels] = [slides, pin(shape[3])];
  const lanes = lanesFitting([channels]);
  const isLarge = y.taps * x.taps >= LEAST_SLICED_TAPS;
  const outer = isLarge && x.taps > y.taps ? 1 : 0;
  const items = countOf([shape[0], y.output, x.output, channels / lanes]);
  return {
    batches: shape[0],
    channels,
    slides,
    lanes,
    outer,
    slicing: slicingFor(items, isLarge ? 2 * slides[outer].taps : 1),
  };
}

/** Where a window starts along an axis, and the range of its taps that lie inside the input. */
function reachOf(
  { input, taps, stride, dilation, before }: Slide,
  output: Value,
): Record<"origin" | "from" | "to", Value> {
  const origin = output.mul(stride).sub(indexOf(before));
  const tapsBelow = (end: Value): Value =>
    end
      .sub(origin)
      .max(0)
      .add(dilation - 1)
      .div(dilation)
      .min(taps);
  return { origin, from: tapsBelow(constant("i32", 0)), to: tapsBelow(sizeValue(input)) };
}

function writeWindows(k: KernelBuilder, sink: Sink, windows: Windows, fold: Fold): void {
  const { batches, channels, slides, lanes, outer } = windows;
  const [[y, x], inner] = [slides, 1 - outer];
  inSlices(k, windows.slicing, fold.combine, (item, eachStep) => {
    const [pixel, channel] = [item.div(channels / lanes), item.rem(channels / lanes).mul(lanes)];
    const [batch, ...outputs] = coordinatesOf(pixel, [batches, y.output, x.output]);
    const reaches = slides.map((slide, axis) => reachOf(slide, outputs[axis]));
    const counts = reaches.map(({ from, to }) => to.sub(from));
    const total = k.variable(fold.start.splat(lanes));
    const added = (first: Value, second: Value): Value => {
      const taps = outer === 0 ? [first, second] : [second, first];
      const [row, column] = taps.map((tap, axis) => reaches[axis].origin.add(tap.mul(slides[axis].dilation)));
      const position = offsetOf([offsetOf([batch], [y.input]).add(row), column], [x.input, 1]);
      return fold.add(total.get(), position.mul(channels).add(channel), taps[0].mul(x.taps).add(taps[1]), channel);
    };
    const { from, to } = reaches[inner];
    eachStep(counts[inner].gt(0).select(counts[outer], 0), (step) => {
      const tap = step.add(reaches[outer].from);
      if (slides[inner].taps > MOST_UNROLLED_TAPS) k.loop({ from, to }, (other) => total.set(added(tap, other)));
      else {
        for (const other of listOf(slides[inner].taps, (i) => from.add(i))) {
          total.set(other.lt(to).select(added(tap, other.min(to.sub(1))), total.get()));
        }
      }
    });
    const finish = (_: unknown, whole: Value): void =>
      sink(pixel, channel, [fold.finish(whole, counts[0].mul(counts[1]), channel)], lanes);
    return { partials: [total.get()], finish };
  });
}

function produceWindows(
  trace: Trace,
  windows: Windows,
  type: Pick<Operand, "dtype" | "quantization">,
  kernel: Parameters<typeof produceOnGpu>[3],
): Operand {
  const { batches, channels, slides, lanes, slicing } = windows;
  const pixels = [batches, ...slides.map(({ output }) => output)];
  const traits: Traits = slicing.slices === 1 ? { lanes } : {};
  return produceOnGpu(trace, { ...type, shape: [...pixels, channels] }, [countOf(pixels), channels], kernel, traits);
}

interface DepthwisePlan extends Windows {
  readonly zeroPoints: readonly [input: number, filter: number];
  readonly hasBias: boolean;
}

function writeDepthwise(
  k: KernelBuilder,
  [image, filter, bias]: readonly KernelBuffer[],
  sink: Sink,
  plan: DepthwisePlan,
): void {
  const { channels, lanes, zeroPoints } = plan;
  const centred = (value: Value, zeroPoint: number): Value => (value.element === "i32" ? value.sub(zeroPoint) : value);
  writeWindows(k, sink, plan, {
    start: constant(image.wideElement, 0),
    combine: (total, partial) => total.add(partial),
    add: (total, index, tap, channel) =>
      centred(image.load(index, lanes), zeroPoints[0]).mulAdd(
        centred(filter.load(tap.mul(channels).add(channel), lanes), zeroPoints[1]),
        total,
      ),
    finish: (total, _, channel) => (plan.hasBias ? total.add(bias.load(channel, lanes)) : total),
  });
}

/** Convolves each channel with its own filter, which is read as it lies. */
export function convolveDepthwise(trace: Trace, { input, filter, zeroPoint, bias, slides }: Convolution): Operand {
  const windows = windowsOver(input, slides);
  const plan: DepthwisePlan = { ...windows, zeroPoints: [zeroPointOf(input), zeroPoint], hasBias: bias !== undefined };
  const isFloat = input.dtype === "float32";
  return produceWindows(
    trace,
    windows,
    { dtype: isFloat ? "float32" : "int32" },
    {
      name: "depthwise",
      inputs: bias ? [input, filter, bias] : [input, filter],
      multiplyAdds: countOf([
        windows.batches,
        windows.channels,
        ...slides.flatMap(({ output, taps }) => [output, taps]),
      ]),
      ...planned(isFloat ? "f32" : "i32", writeDepthwise, plan),
    },
  );
}

export function pool(
  trace: Trace,
  { input, slides, start, combine, finish = (total) => total }: Pooling,
): Operand | undefined {
  if (start.element !== "f32" && start.element !== "i32") return undefined;
  const windows = windowsOver(input, slides);
  return produceWindows(trace, windows, input, {
    name: "pool",
    inputs: [input],
    build: (k, [image], sink) =>
      writeWindows(k, sink, windows, {
        start,
        combine,
        finish,
        add: (total, index) => combine(total, image.load(index, windows.lanes)),
      }),
  });
}
