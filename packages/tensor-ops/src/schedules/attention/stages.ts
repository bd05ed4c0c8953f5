import { constant, expOfNegative, tanh, type Value } from "@kernlet/kerngen";
import { floatMax, floatSum } from "../../formulas/reducers.ts";
import { sequence } from "../../kernels/sequence.ts";
import { map } from "../../layout/map.ts";
import { pin, times } from "../../sizes/arithmetic.ts";
import { repeatingStrides } from "../../sizes/shapes.ts";
import type { Attention } from "../../trace/backend.ts";
import { type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { multiplyMatrices, reduce } from "../dispatch.ts";
import { LEAST_FLOAT } from "./plan.ts";

const FLOAT = { dtype: "float32" } as const;

/** Hides the keys for which `isHidden` holds, given their position and an element of `bounds`. */
function hide(trace: Trace, scores: Operand, bounds: Operand, isHidden: (key: Value, bound: Value) => Value): Operand {
  const keys = sequence(trace, "int32", scores.shape[3]);
  return map(trace, [scores, keys, bounds], FLOAT, (x, key, bound) => isHidden(key, bound).select(-Infinity, x));
}

function applyMasks(trace: Trace, scores: Operand, { mask, window, lengths }: Attention): Operand {
  let masked = scores;
  if (mask) {
    repeatingStrides(mask.shape, scores.shape);
    masked = map(trace, [scores, mask], FLOAT, (x, own) =>
      mask.dtype === "bool" ? own.select(x, -Infinity) : x.add(own),
    );
  }
  if (window) {
    const { before, after, first } = window;
    const isOperand = typeof first === "object" && "storage" in first;
    const rows = reshaped(sequence(trace, "int32", scores.shape[2], isOperand ? 0 : first), [scores.shape[2], 1]);
    const positions = isOperand ? map(trace, [rows, first], rows, (row, start) => row.add(start)) : rows;
    masked = hide(trace, masked, positions, (key, own) => key.lt(own.sub(before)).or(key.gt(own.add(after))));
  }
  return lengths ? hide(trace, masked, lengths, (key, end) => key.ge(end)) : masked;
}

/** The two factors of a softmax over the keys. A row that hides all keys gets zeros. */
function softmaxParts(trace: Trace, scores: Operand, sinks?: Operand): [powers: Operand, factors: Operand] {
  const extra = sinks ? [sinks] : [];
  const largest = map(trace, [reduce(trace, scores, [3], floatMax()), ...extra], FLOAT, (x, sink) =>
    (sink ? x.max(sink) : x).max(LEAST_FLOAT),
  );
  const powers = map(trace, [scores, largest], FLOAT, (x, top) => expOfNegative(x.sub(top)));
  const sums = reduce(trace, powers, [3], floatSum());
  const factors = map(trace, sinks ? [sums, largest, sinks] : [sums], FLOAT, (sum, top, sink) => {
    const total = sink ? sum.add(expOfNegative(sink.sub(top))) : sum;
    return total.eq(0).select(0, constant("f32", 1).div(total));
  });
  return [powers, factors];
}

/** Multiplies each head's matrix by that of its group. A group's heads are just more rows, so nothing is repeated. */
function multiplyHeads(trace: Trace, left: Operand, b: Operand, transposed: boolean): Operand {
  const [batches, heads, rows, depth] = left.shape;
  const groups = pin(b.shape[1]);
  const a = reshaped(left, [batches, groups, times(pin(heads) / groups, rows), depth]);
  const product = multiplyMatrices(trace, { a, b, transposed, zeroPoint: 0 });
  return reshaped(product, left.shape.with(3, product.shape[3]));
}

/** Attention by way of the whole score matrix, for a caller who wants that: scaled, capped, masked, and as weights. */
export function attendInStages(trace: Trace, attention: Attention): { result: Operand; stages: Operand[] } {
  const { queries, keys, values, scale, softcap, sinks } = attention;
  const scaled = map(trace, [multiplyHeads(trace, queries, keys, true)], FLOAT, (x) => x.mul(scale));
  const capped = softcap ? map(trace, [scaled], FLOAT, (x) => tanh(x.mul(1 / softcap)).mul(softcap)) : scaled;
  const masked = applyMasks(trace, capped, attention);
  const weights = map(trace, softmaxParts(trace, masked, sinks), FLOAT, (x, factor) => x.mul(factor));
  return { result: multiplyHeads(trace, weights, values, false), stages: [scaled, capped, masked, weights] };
}
