import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { planned } from "../../layout/map.ts";
import { blockedRegions, rearrange } from "../../layout/rearrange.ts";
import { perTensor } from "../../operator/checks.ts";
import { countOf } from "../../sizes/shapes.ts";
import type { Convolution } from "../../trace/backend.ts";
import { offsetOf } from "../../trace/loops.ts";
import type { Operand } from "../../trace/operand.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Trace } from "../../trace/trace.ts";
import { packedType } from "../matmul/weights.ts";
import { isUnrolled, produceWindows, type Window, windowOver, writeWindow } from "./slide.ts";

interface Plan extends Window {
  readonly lanes: number;
  /** Integers go two taps at a time through the 16-bit dot product, which yields two vectors of sums. */
  readonly group: 1 | 2;
  readonly outputs: number;
  readonly inputZeroPoint: number;
  readonly hasBias: boolean;
}

/** The strides of a filter that is packed as `[channel block, row, step, channel, tap of the step]`. */
function packedStrides({ slides: [y, x], lanes, group }: Plan): [block: number, row: number, step: number] {
  const step = group * lanes * group;
  const row = Math.ceil(x.taps / group) * step;
  return [y.taps * row, row, step];
}

/** Interleaves the low or the high halves of two vectors. */
function interleave(a: Value, b: Value, half: number): Value {
  const { lanes } = a;
  return a.shuffle(
    b,
    Array.from({ length: lanes }, (_, i) => (i % 2) * lanes + (half * lanes) / 2 + (i >> 1)),
  );
}

function writeDepthwise(
  k: KernelBuilder,
  [image, taps, firsts]: readonly KernelBuffer[],
  sink: Sink,
  plan: Plan,
): void {
  const { lanes, group, outputs, inputZeroPoint, hasBias } = plan;
  const width = group * lanes;
  const [blockSize, rowSize, stepSize] = packedStrides(plan);
  const vectors = Array.from({ length: group }, (_, v) => v);
  const zero = constant(image.wideElement, 0, lanes);
  writeWindow(k, sink, plan, {
    width,
    group,
    outputs,
    start: ({ start, count }) =>
      vectors
        .filter((v) => v * lanes < count)
        .map((v) =>
          hasBias ? firsts.load(start.add(v * lanes), lanes, { count: Math.min(lanes, count - v * lanes) }) : zero,
        ),
    load(index, count) {
      const value = image.load(index, width, group === 2 ? { count, as: "i16" } : { count });
      return inputZeroPoint ? value.sub(inputZeroPoint) : value;
    },
    gather(values) {
      if (group === 1) return values as Value[];
      const [a, b] = values.map((value) => value ?? constant("i16", 0, width));
      return vectors.map((half) => interleave(a, b, half));
    },
    weights(row, step, { start }) {
      const at = offsetOf([start, row, step], [blockSize / width, rowSize, stepSize]);
      return vectors.map((v) => taps.load(at.add(v * width), width, group === 2 ? { as: "i16" } : {}));
    },
    combine: (total, value, weight) => (group === 2 ? total.addDot(value, weight) : value.mulAdd(weight, total)),
  });
}

/** Convolves each channel with its own filter: float32 from float32, and int32 from int16 or quantized bytes. */
export function scheduleDepthwise(trace: Trace, { input, filter, zeroPoint, bias, slides }: Convolution): Operand {
  const { lanes, registers, fusedMultiplyAdd } = trace.target;
  const [y, x] = slides;
  const isFloat = input.dtype === "float32";
  const group = !isFloat && lanes > 1 && isUnrolled(x) ? 2 : 1;
  const spare = registers - 3 - Math.ceil(x.taps / group) * group - (isFloat && fusedMultiplyAdd ? 0 : 1);
  const plan: Plan = {
    ...windowOver(input, slides),
    lanes,
    group,
    outputs: lanes === 1 ? 1 : Math.max(2, Math.min(8, Math.floor(spare / 2))),
    inputZeroPoint: isFloat || input.dtype === "int16" ? 0 : perTensor("input", input).zeroPoint,
    hasBias: bias !== undefined,
  };

  const { channels } = plan;
  const [blockSize, rowSize, stepSize] = packedStrides(plan);
  const regions = blockedRegions(
    [[y.taps, x.taps * channels, rowSize]],
    [
      { size: channels, block: group * lanes, from: 1, to: group, blockStride: blockSize },
      { size: x.taps, block: group, from: channels, to: 1, blockStride: stepSize },
    ],
  );
  const dtype = group === 2 ? "int16" : packedType(filter, zeroPoint);
  const packed = rearrange(
    trace,
    filter,
    { dtype, shape: [Math.ceil(channels / group / lanes), blockSize] },
    regions,
    zeroPoint,
  );
  return produceWindows(
    trace,
    plan,
    { dtype: isFloat ? "float32" : "int32" },
    {
      name: "depthwise",
      inputs: bias ? [input, packed, bias] : [input, packed],
      multiplyAdds: countOf([plan.batches, y.output, x.output, channels, y.taps, x.taps]),
      ...planned(isFloat ? "f32" : "i32", writeDepthwise, plan),
    },
  );
}
