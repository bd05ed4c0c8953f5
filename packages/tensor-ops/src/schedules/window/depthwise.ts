import { constant, type KernelBuffer, type Value } from "@kernlet/kerngen";
import type { Slide } from "../../layout/geometry.ts";
import { blockedRegions, rearrange } from "../../layout/rearrange.ts";
import { perTensor } from "../../operator/checks.ts";
import { offsetOf } from "../../trace/emit.ts";
import type { Operand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { packedType } from "../matmul/weights.ts";
import { type Fold, isUnrolled, slideWindow } from "./slide.ts";

/** A filter of `[1, height, width, channels]`, the zero point to take from it, and each channel's first sum. */
export interface DepthwiseWeights {
  readonly filter: Operand;
  readonly zeroPoint: number;
  readonly bias?: Operand;
}

/** Interleaves the low or the high halves of two vectors. */
function interleave(a: Value, b: Value, half: number): Value {
  const { lanes } = a;
  return a.shuffle(
    b,
    Array.from({ length: lanes }, (_, i) => (i % 2) * lanes + (half * lanes) / 2 + (i >> 1)),
  );
}

/** Convolves each channel with its own filter: float32 from float32, and int32 from int16 or quantized bytes. */
export function depthwise(trace: Trace, input: Operand, weights: DepthwiseWeights, slides: readonly Slide[]): Operand {
  const { filter, zeroPoint, bias } = weights;
  const { lanes, registers, fusedMultiplyAdd } = trace.target;
  const [y, x] = slides;
  const channels = input.shape[3];
  const isFloat = input.dtype === "float32";
  const inputZeroPoint = isFloat || input.dtype === "int16" ? 0 : perTensor("input", input).zeroPoint;
  // Integers go two taps at a time through the 16-bit dot product, which yields two vectors of sums.
  const group = !isFloat && lanes > 1 && isUnrolled(x) ? 2 : 1;
  const width = group * lanes;
  const steps = Math.ceil(x.taps / group);

  // Packed as [channel block, row, step, channel, tap of the step].
  const stepSize = width * group;
  const blockSize = y.taps * steps * stepSize;
  const regions = blockedRegions(
    [[y.taps, x.taps * channels, steps * stepSize]],
    [
      { size: channels, block: width, from: 1, to: group, blockStride: blockSize },
      { size: x.taps, block: group, from: channels, to: 1, blockStride: stepSize },
    ],
  );
  const dtype = group === 2 ? "int16" : packedType(filter, zeroPoint);
  const packed = rearrange(
    trace,
    filter,
    { dtype, shape: [Math.ceil(channels / width), blockSize] },
    regions,
    zeroPoint,
  );

  const vectors = Array.from({ length: group }, (_, v) => v);
  const zero = constant(isFloat ? "f32" : "i32", 0, lanes);
  const spare = registers - 3 - steps * group - (isFloat && fusedMultiplyAdd ? 0 : 1);
  const fold = ([image, taps, firsts]: readonly KernelBuffer[]): Fold => ({
    width,
    group,
    outputs: lanes === 1 ? 1 : Math.max(2, Math.min(8, Math.floor(spare / 2))),
    start: ({ start, count }) =>
      vectors
        .filter((v) => v * lanes < count)
        .map((v) => firsts?.load(start.add(v * lanes), lanes, { count: Math.min(lanes, count - v * lanes) }) ?? zero),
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
      const at = offsetOf([start, row, step], [blockSize / width, steps * stepSize, stepSize]);
      return vectors.map((v) => taps.load(at.add(v * width), width, group === 2 ? { as: "i16" } : {}));
    },
    combine: (total, value, weight) => (group === 2 ? total.addDot(value, weight) : value.mulAdd(weight, total)),
  });
  const inputs = bias ? [input, packed, bias] : [input, packed];
  const type = { dtype: isFloat ? "float32" : "int32" } as const;
  const recipe = { result: zero.element, settings: [slides, inputZeroPoint] };
  return slideWindow(trace, { name: "depthwise", inputs, slides, type, multiplies: true, recipe, fold });
}
