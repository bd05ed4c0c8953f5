import type { Value, ValueLike } from "@kernlet/kerngen";
import { type Quantization, type TensorType, tensor } from "@kernlet/tensor-types";
import { map } from "../layout/map.ts";
import { perTensor } from "../operator/checks.ts";
import { constantOf, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

// Every engine runs 16-bit models in the same integer arithmetic, which is many steps coarser than float32.
// To agree with them, its roundings are repeated here in float64, which holds the integers exactly.

/** A positive number cut to a multiplier of 31 or 15 bits, as two factors that are each followed by a rounding. */
export function fixedFactors(real: number, bits: 15 | 31): [first: number, second: number] {
  const unit = 2 ** (Math.floor(Math.log2(real)) + 1);
  const long = Math.round((real / unit) * 2 ** 31) / 2 ** 31;
  if (bits === 31) return [long * Math.max(unit, 1), Math.min(unit, 1)];
  const short = long === 1 ? 1 : Math.min(Math.round(long * 2 ** 15), 2 ** 15 - 1) / 2 ** 15;
  return [short * unit, 1];
}

/** Multiplies a whole f64 by {@link fixedFactors}: halves round up after the first, and away from 0 after the second. */
export function rescale(x: Value, first: ValueLike, second: ValueLike): Value {
  const scaled = x.mul(first).add(0.5).floor().mul(second);
  return scaled.lt(0).select(scaled.sub(0.5), scaled.add(0.5)).trunc();
}

/** How the sums of a linear operator become its result. */
export interface Requantization {
  readonly inputScale: number;
  /** Per channel along the last axis of the sums, if not per tensor. */
  readonly weights: Quantization;
  /** The multiplier's: 15 go with 64-bit sums, and 31 with 32-bit ones. */
  readonly bits: 15 | 31;
  /** The activation's limits, in steps of the result from its zero point. */
  readonly range: readonly number[];
}

/** Turns the exact float64 sums of int16 inputs into quantized results. */
export function requantizeFixed(
  trace: Trace,
  sums: Operand,
  type: Omit<TensorType, "shape">,
  { inputScale, weights, bits, range: [least, most] }: Requantization,
): Operand {
  const { scale, zeroPoint } = perTensor("output", type);
  const pairs = [weights.scale].flat().map((own) => fixedFactors((inputScale * own) / scale, bits));
  const factors = [0, 1].map((i) =>
    constantOf(
      tensor(
        "float64",
        [pairs.length],
        pairs.map((pair) => pair[i]),
      ),
    ),
  );
  const formula = (sum: Value, first: Value, second: Value): Value =>
    rescale(sum, first, second).max(least).min(most).to("i32").add(zeroPoint);
  return map(trace, [sums, ...factors], type, formula, { overflow: "none" });
}
