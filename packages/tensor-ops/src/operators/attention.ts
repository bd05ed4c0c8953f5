import { checkStarts, extendCache } from "../kernels/cache.ts";
import { requireIndices } from "../kernels/scatter.ts";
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
import { attend } from "../schedules/attention/attend.ts";
import { attendInStages } from "../schedules/attention/stages.ts";
import { atLeast, greater, minus, pin, plus, type Size } from "../sizes/arithmetic.ts";
import { showShape } from "../sizes/shapes.ts";
import type { Attention } from "../trace/backend.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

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
  return map(trace, [reshaped(given, [batches, 1, 1, 1])], { dtype: "int32" }, (x) => x.max(-FAR).min(FAR).to("i32"));
}

/** A mask with an element for every key. */
function wholeMask(trace: Trace, mask: Operand, keys: Size): Operand {
  requireType("the mask", mask, "bool", "float32");
  requireRank("the mask", mask, 1, 4);
  const missing = minus(keys, mask.shape[mask.shape.length - 1]);
  if (!atLeast(missing, 0)) throw invalidShape(`the mask ${showShape(mask.shape)} is longer than the keys`);
  const edges = mask.shape.map((): Edges => [0, 0]).with(-1, [0, atLeast(0, missing) ? 0 : missing]);
  return padWith(trace, mask, edges, mask.dtype === "bool" ? 0 : -Infinity);
}

function windowOf(first: Operand | Size, options: AttentionOptions): Attention["window"] {
  if (options.before === undefined && options.after === undefined) return undefined;
  const [before, after] = [options.before, options.after].map((reach = FAR) => Math.min(reach, FAR));
  requireIntegers("before and after", [before, after], 2, 0);
  return { before, after, first };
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
      return extendCache(trace, past, added[i], starts ? room : plus(pastLength, count), starts);
    });
    if (sinks) requireType("the sinks", sinks, "float32");
    const { scale = 1 / Math.sqrt(pin(size)), softcap } = options;
    const described: Attention = {
      ...{ queries, keys, values, scale, softcap },
      mask: mask && wholeMask(trace, mask, keys.shape[2]),
      window: windowOf(first, options),
      lengths: lengths && perBatch(trace, "the lengths", lengths, batches),
      sinks: sinks && reshaped(sinks, [sinks.shape.length > 0 ? heads : 1, 1, 1]),
    };
    if (stage === undefined) return [mergeHeads(trace, attend(trace, described), query), keys, values];
    const { result, stages } = attendInStages(trace, described);
    return [mergeHeads(trace, result, query), keys, values, stages[stage]];
  },
  { options: ["heads", "keyHeads", "scale", "softcap", "before", "after", "scores"] },
);
