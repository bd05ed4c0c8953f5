import { constant, expOfNegative, tanh, type Value } from "@kernlet/kerngen";
import { floatMax, floatSum } from "../formulas/reducers.ts";
import { checkStarts, extendCache } from "../kernels/cache.ts";
import { requireIndices } from "../kernels/scatter.ts";
import { sequence } from "../kernels/sequence.ts";
import { mergeHeads, splitHeads } from "../layout/heads.ts";
import { map } from "../layout/map.ts";
import { type Edges, padWith } from "../layout/pad.ts";
import {
  invalidArgument,
  invalidShape,
  requireIntegers,
  requireRank,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { multiplyMatrices, reduce } from "../schedules/dispatch.ts";
import { atLeast, greater, minus, pin, plus, type Size, times } from "../sizes/arithmetic.ts";
import { repeatingStrides, showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { concat } from "./joining.ts";

const [FLOAT, INT] = [{ dtype: "float32" }, { dtype: "int32" }] as const;
const LEAST_FLOAT = -3.4028234663852886e38;
/** Beyond any position, and still safe to add to one. */
const FAR = 2 ** 29;
const STAGES = ["scaled", "capped", "masked", "weights"] as const;

/** The options of {@link attention}. */
export interface AttentionOptions {
  /** The query's number of heads. Needed if it has three axes. */
  readonly heads?: number;
  /** The same for the key and the value. Neighbouring heads of the query share one of theirs. */
  readonly keyHeads?: number;
  /** Multiplies each score. By default it is one over the root of the heads' size. */
  readonly scale?: number;
  /** Bounds the scores, as `softcap * tanh(score / softcap)`. */
  readonly softcap?: number;
  /** How many keys a query sees before its own position. All by default. */
  readonly before?: number;
  /** How many it sees after that. All by default, and 0 is causal attention. */
  readonly after?: number;
  /** Adds a fourth result: the scores of `[batches, heads, queries, keys]` at this stage. */
  readonly scores?: (typeof STAGES)[number];
}

/** One position for each batch, as int32 along the scores' first axis. */
function perBatch(trace: Trace, name: string, given: Operand, batches: Size): Operand {
  requireIndices(name, given);
  requireShape(name, given, [batches]);
  return map(trace, [reshaped(given, [batches, 1, 1, 1])], INT, (x) => x.max(-FAR).min(FAR).to("i32"));
}

function applyMask(trace: Trace, scores: Operand, mask: Operand): Operand {
  requireType("the mask", mask, "bool", "float32");
  requireRank("the mask", mask, 1, 4);
  const missing = minus(scores.shape[3], mask.shape[mask.shape.length - 1]);
  if (!atLeast(missing, 0)) throw invalidShape(`the mask ${showShape(mask.shape)} is longer than the keys`);
  const isBool = mask.dtype === "bool";
  const edges = mask.shape.map((): Edges => [0, 0]).with(-1, [0, atLeast(0, missing) ? 0 : missing]);
  const whole = padWith(trace, mask, edges, isBool ? 0 : -Infinity);
  repeatingStrides(whole.shape, scores.shape);
  return map(trace, [scores, whole], FLOAT, (x, own) => (isBool ? own.select(x, -Infinity) : x.add(own)));
}

/** Hides the keys for which `isHidden` holds, given their position and an element of `bounds`. */
function hide(trace: Trace, scores: Operand, bounds: Operand, isHidden: (key: Value, bound: Value) => Value): Operand {
  const keys = sequence(trace, "int32", scores.shape[3]);
  return map(trace, [scores, keys, bounds], FLOAT, (x, key, bound) => isHidden(key, bound).select(-Infinity, x));
}

/** Hides the keys that are too far from each query's own position, which is `first` for the first query. */
function applyWindow(
  trace: Trace,
  scores: Operand,
  first: Operand | Size,
  { before, after }: AttentionOptions,
): Operand {
  if (before === undefined && after === undefined) return scores;
  const [back, ahead] = [before, after].map((reach = FAR) => Math.min(reach, FAR));
  requireIntegers("before and after", [back, ahead], 2, 0);
  const isOperand = typeof first === "object" && "storage" in first;
  const rows = reshaped(sequence(trace, "int32", scores.shape[2], isOperand ? 0 : first), [scores.shape[2], 1]);
  const positions = isOperand ? map(trace, [rows, first], INT, (row, start) => row.add(start)) : rows;
  return hide(trace, scores, positions, (key, own) => key.lt(own.sub(back)).or(key.gt(own.add(ahead))));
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

/**
 * Scaled dot-product attention in float32. It gives the result, in the query's form, and then all keys and all values,
 * as `[batches, keyHeads, keys, size]`. A query that sees no key gives zeros.
 *
 * | Input | What it is |
 * | --- | --- |
 * | `query`, `key`, `value` | `[batches, heads, length, size]` or `[batches, length, heads * size]` |
 * | `mask` | Broadcast to `[batches, heads, queries, keys]`: floats to add, or true for a key that is seen. It hides the keys past its end |
 * | `pastKeys`, `pastValues` | The cache that `key` and `value` are added to |
 * | `starts` | Each batch's position of its first query, and of its new rows in the cache. The cache's end by default |
 * | `lengths` | Each batch's number of keys that are seen |
 * | `capacity` | With `starts`, the new cache's length, unless the old one is longer. Zeros fill it up |
 * | `sinks` | For each head, or as a scalar for all: one more score in the softmax, which has no value |
 */
export const attention = defineOpenOperator(
  "attention",
  ["query", "key", "value", "mask?", "pastKeys?", "pastValues?", "starts?", "lengths?", "capacity:sizes?", "sinks?"],
  (
    trace,
    [query, key, value, mask, pastKeys, pastValues, starts, lengths, capacity, sinks],
    options: AttentionOptions,
  ) => {
    const queries = splitHeads(trace, "the query", query, options.heads);
    const added = [key, value].map((own) => splitHeads(trace, "each of key and value", own, options.keyHeads));
    const [[batches, heads, , size], [, groups, count]] = [queries.shape, added[0].shape];
    requireShape("the key", added[0], [batches, groups, count, size]);
    requireShape("the value", added[1], [batches, groups, count, added[1].shape[3]]);
    if (pin(heads) % pin(groups) !== 0) throw invalidShape(`${heads} heads do not make ${groups} groups`);
    if (!pastKeys !== !pastValues) throw invalidArgument("past keys and past values must be given together");
    const stage = options.scores && STAGES.indexOf(options.scores);
    if (stage === -1) throw invalidArgument(`scores must be one of ${STAGES.join(", ")}`);

    const pastLength = pastKeys?.shape[2] ?? 0;
    const first = starts ? perBatch(trace, "the starts", starts, batches) : pastLength;
    const room = capacity?.length ? greater(capacity[0], pastLength) : plus(pastLength, count);
    if (pastKeys && starts) checkStarts(trace, starts, pastLength, count, room);
    const [keys, values] = [pastKeys, pastValues].map((past, i) => {
      if (!past) return added[i];
      requireType("the cache", past, "float32");
      requireShape("the cache", past, added[i].shape.with(2, pastLength));
      return starts
        ? extendCache(trace, past, added[i], starts, room)
        : concat.on(trace, [past, added[i]], { axis: 2 })[0];
    });

    const { scale = 1 / Math.sqrt(pin(size)), softcap } = options;
    const scaled = map(trace, [multiplyHeads(trace, queries, keys, true)], FLOAT, (x) => x.mul(scale));
    const capped = softcap ? map(trace, [scaled], FLOAT, (x) => tanh(x.mul(1 / softcap)).mul(softcap)) : scaled;
    let masked = applyWindow(trace, mask ? applyMask(trace, capped, mask) : capped, first, options);
    if (lengths)
      masked = hide(trace, masked, perBatch(trace, "the lengths", lengths, batches), (at, end) => at.ge(end));
    if (sinks) requireType("the sinks", sinks, "float32");
    const [powers, factors] = softmaxParts(
      trace,
      masked,
      sinks && reshaped(sinks, [sinks.shape.length > 0 ? heads : 1, 1, 1]),
    );
    // Scaling the sums is less work than scaling the weights.
    const normalize = (own: Operand): Operand => map(trace, [own, factors], FLOAT, (x, factor) => x.mul(factor));
    const results = [mergeHeads(trace, normalize(multiplyHeads(trace, powers, values, false)), query), keys, values];
    return stage === undefined ? results : [...results, [scaled, capped, masked][stage] ?? normalize(powers)];
  },
  { options: ["heads", "keyHeads", "scale", "softcap", "before", "after", "scores"] },
);
