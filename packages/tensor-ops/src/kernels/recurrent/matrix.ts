import { constant, type KernelBuffer, type Value } from "@kernlet/kerngen";
import { type Arithmetic, arithmeticFor } from "../../schedules/matmul/arithmetic.ts";
import { denseMatrices, packPanels } from "../../schedules/matmul/weights.ts";
import { pinned } from "../../sizes/shapes.ts";
import type { FixedOperand } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import type { Frame, Vector } from "./frame.ts";

/** Independent sums, enough to hide the latency of a multiply-add. */
const MOST_SUMS = 8;

/** Blocks of weights, one above another, with a scale for each block. Float weights have scales of 1. */
export interface Stack {
  /** `[blocks * rows, depth]`: float32, or integers in which 0 stands for 0. */
  readonly weights: FixedOperand;
  readonly scales: readonly number[];
}

/** A {@link Stack} that is packed for products with one vector at a time. */
export interface Matrix {
  readonly packed: FixedOperand;
  readonly multiplyAdds: number;
  /** Multiplies a float32 vector, and gives each block's part of the result. */
  times(frame: Frame, vector: KernelBuffer): Vector[];
}

/** Scales a vector to as many bits as its products can be summed in, and gives the size of one step. */
function toIntegers(frame: Frame, vector: KernelBuffer, depth: number, group: number): [KernelBuffer, Value] {
  const limit = Math.max(1, Math.min(32767, Math.floor((2 ** 24 - 1) / depth)));
  const largest = frame.total(depth, (piece) => piece.read(vector).abs(), "max").max(1e-30);
  const factor = constant("f32", limit).div(largest);
  // What lies past the depth meets weights of 0.
  const integers = frame.crew.memory("i16", depth + group);
  frame.each(depth, (piece) => piece.write(integers, piece.read(vector).mul(factor).round()));
  return [integers, largest.mul(1 / limit)];
}

function sumPanels(
  frame: Frame,
  arithmetic: Arithmetic,
  left: KernelBuffer,
  packed: FixedOperand,
  width: number,
): KernelBuffer {
  const { k, crew } = frame;
  const { lanes } = frame.target;
  const [, panels, panelSize] = packed.shape;
  const stride = width * arithmetic.group;
  const result = crew.memory(arithmetic.sumType === "float32" ? "f32" : "i32", panels * width);
  crew.share(panels, (panel) => {
    const sums = Array.from({ length: width / lanes }, () => k.variable(constant(result.element, 0, lanes)));
    k.loop(panelSize / stride, (at) => {
      const input = arithmetic.loadLeft(left, at, lanes);
      const start = panel.mul(panelSize).add(at.mul(stride));
      sums.forEach((sum, v) => {
        const weights = arithmetic.loadRight(frame.bufferOf(packed), start.add(v * lanes * arithmetic.group), lanes);
        sum.set(arithmetic.accumulate(sum.get(), input, weights));
      });
    });
    result.store(
      panel.mul(width),
      sums.map((sum) => sum.get()),
    );
  });
  return result;
}

/** Packs a stack. Integer weights stay integers, and are multiplied by integer dot products. */
export function packMatrix(trace: Trace, { weights, scales }: Stack): Matrix {
  const { lanes } = trace.target;
  const [rows, depth] = weights.shape;
  const isFloat = weights.dtype === "float32";
  const arithmetic = arithmeticFor(trace.target, { dtype: isFloat ? "float32" : "int16" });
  const panels = Math.ceil(rows / (MOST_SUMS * lanes));
  const width = Math.ceil(rows / panels / lanes) * lanes;
  const packed = pinned(
    packPanels(
      trace,
      denseMatrices({ operand: weights, zeroPoint: 0, taps: 1, channels: depth, columns: rows }, 1, true),
      width,
      arithmetic.group,
    ),
  );
  return {
    packed,
    multiplyAdds: rows * depth,
    times(frame, vector) {
      const [left, step] = isFloat ? [vector] : toIntegers(frame, vector, depth, arithmetic.group);
      const sums = sumPanels(frame, arithmetic, left, packed, width);
      return scales.map((scale, block) => (piece) => {
        const sum = piece.read(sums, (block * rows) / scales.length);
        return step ? sum.mul(step.mul(scale)) : sum;
      });
    },
  };
}
