import { constant, type KernelBuffer, type KernelBuilder, type Range, type Value } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import { isQuantized, perTensor } from "../operator/checks.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { pin, quotient } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { parallel } from "../trace/loops.ts";
import { constantOf, newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { fixedFactors, rescale } from "./fixed-point.ts";
import { resultType } from "./real.ts";

// Softmax, the logistic function and tanh from int16 to int16, by the tables that every engine uses for them.

/** The int32 sum of a longer row's powers could overflow. */
const LONGEST_ROW = 65536;

/** Whether the tables serve: from int16 with no zero point, to int16 in steps of 2^-15. */
function isFixedPoint(input: Operand, options: OutputOptions): boolean {
  if (input.dtype !== "int16" || !isQuantized(input)) return false;
  const type = resultType(input, options);
  const [from, to] = [perTensor("input", input), perTensor("output", type)];
  const isFraction = type.dtype === "int16" && Math.abs(to.scale * 2 ** 15 - 1) < 1e-3;
  return isFraction && from.zeroPoint === 0 && to.zeroPoint === 0;
}

function tableOf(length: number, entry: (at: number) => number): Operand {
  return constantOf(
    tensor(
      "int32",
      [length],
      Int32Array.from({ length }, (_, at) => entry(at)),
    ),
  );
}

/** A function from 0 to 1 in 512 pieces, with each point moved by half of the error in the middle of its piece. */
function curveTable(curve: (x: number) => number): Operand {
  const at = (piece: number): number => 2 ** 15 * curve(piece / 512);
  return tableOf(513, (piece) => {
    const point = Math.round(at(piece));
    const error = piece < 512 ? Math.round((at(piece + 1) + point) / 2) - Math.round(at(piece + 0.5)) : 0;
    return Math.min(point - Math.sign(error) * Math.round(Math.abs(error) / 2), 2 ** 15 - 1);
  });
}

/** Interpolates at a place that has `bits` of fraction. The result has as many. */
function readTable(table: KernelBuffer, place: Value, bits: number): Value {
  const [low, high] = [0, 1].map((side) => table.load(place.shr(bits).add(side)));
  return place.and(2 ** bits - 1).mulAdd(high.sub(low), low.shl(bits));
}

/** Shifts right, with halves rounding up. */
function shiftRounding(x: Value, bits: Value | number): Value {
  return x.shr(constant("i32", -1).add(bits)).add(1).shr(1);
}

/** Adds a kernel with a task for each row of `length` elements. Its buffers are the input, the tables and the result. */
function mapRows(
  trace: Trace,
  [input, ...tables]: readonly Operand[],
  options: OutputOptions,
  length: number,
  build: (k: KernelBuilder, buffers: readonly KernelBuffer[], row: Range) => void,
): Operand {
  const output = newOperand({ ...resultType(input, options), shape: input.shape });
  trace.kernel({
    name: "fixedPoint",
    inputs: [input, ...tables],
    outputs: [output],
    build: (k, buffers) =>
      parallel(k, quotient(countOf(input.shape), length), (row) =>
        build(k, buffers, { from: row.mul(length), to: row.add(1).mul(length) }),
      ),
  });
  return output;
}

/** Softmax along the last axis, if the tables serve it. */
export function fixedSoftmax(trace: Trace, input: Operand, beta: number, options: OutputOptions): Operand | undefined {
  if (!isFixedPoint(input, options) || !(beta > 0 && beta < Infinity)) return undefined;
  const length = pin(input.shape[input.shape.length - 1]);
  if (length > LONGEST_ROW) return undefined;
  const factors = fixedFactors(Math.fround(perTensor("input", input).scale * beta) / (10 / 65535), 31);
  const tables = [curveTable((x) => Math.exp(10 * x - 10)), curveTable((x) => 1 / (1 + x))];
  const read = (table: KernelBuffer, place: Value): Value => shiftRounding(readTable(table, place.min(65535), 7), 7);
  return mapRows(trace, [input, ...tables], options, length, (k, [logits, powers, reciprocals, result], row) => {
    const [largest, sum] = [-32768, 0].map((first) => k.variable(constant("i32", first)));
    k.loop(row, (at) => largest.set(largest.get().max(logits.load(at))));
    k.loop(row, (at) => {
      const distance = rescale(logits.load(at).sub(largest.get()).to("f64"), ...factors);
      const power = read(powers, distance.add(65535).max(0).to("i32"));
      result.store(at, power);
      sum.set(sum.get().add(power));
    });
    const exponent = sum.get().to("f64").bitcast("i64").shr(52).to("i32").sub(1023);
    const mantissa = shiftRounding(sum.get().shl(exponent.neg().add(30)), 14);
    const factor = read(reciprocals, mantissa.sub(65536));
    k.loop(row, (at) => result.store(at, shiftRounding(result.load(at).mul(factor), exponent), { saturate: true }));
  });
}

/** The logistic function or tanh, if the tables serve it. Both come from one table, as tanh x = 2 sigmoid 2x - 1. */
export function fixedSigmoid(
  trace: Trace,
  input: Operand,
  isTanh: boolean,
  options: OutputOptions,
): Operand | undefined {
  if (!isFixedPoint(input, options)) return undefined;
  // The table is read in steps of 1 / 12288, reached by a multiplier of 15 bits.
  let [multiplier, shift] = [perTensor("input", input).scale * 12288, 0];
  for (; multiplier <= 32767 / 2 && shift < 30; shift++) multiplier *= 2;
  if (multiplier > 32767) return undefined;
  const at = (piece: number): number => 2 ** 16 / (1 + Math.exp(-piece / 24));
  const table = tableOf(256, (i) => (i < 255 ? Math.round(at(i) + (2 * at(i + 0.5) - at(i) - at(i + 1)) / 4) : 65535));
  const bits = isTanh ? 8 : 9;
  return mapRows(trace, [input, table], options, pin(input.shape.at(-1) ?? 1), (k, [source, points, result], row) => {
    k.loop(row, (i) => {
      const x = source
        .load(i)
        .mul(Math.floor(multiplier))
        .add((2 ** shift) >> 1)
        .shr(shift);
      const end = 255 << bits;
      const level = shiftRounding(readTable(points, x.abs().min(end - 1), bits), isTanh ? 8 : 10).sub(
        isTanh ? 32768 : 0,
      );
      const above = x.abs().lt(end).select(level, 32767);
      result.store(i, x.lt(0).select(above.neg().add(isTanh ? 0 : 32768), above));
    });
  });
}
