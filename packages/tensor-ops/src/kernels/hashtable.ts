import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { elementCount, type TensorType } from "@kernlet/tensor-types";
import { fillView } from "../layout/copy.ts";
import { requireRank, requireShape, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { type FixedOperand, newOperand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";
import { copyRun } from "./gather.ts";

// Keys and rows are regrouped by the keys' hash. A bucket stays in ascending order, so that even keys which were
// chosen to collide cost no more than a binary search.

/**
 * So many keys are compared at once, with no branch. It is also the most that a bucket holds on average: few then
 * need halving twice, and the list of buckets is short enough to stay in the cache.
 */
const PROBES = 8;
/** 2^32 over the golden ratio. */
const SPREAD = 0x9e3779b1;

function bucketOf(key: Value, buckets: number): Value {
  return key
    .mul(SPREAD)
    .shr(Math.clz32(buckets) + 1)
    .and(buckets - 1);
}

/** The half of a range of ascending keys in which `key` would be. */
function halve(keys: KernelBuffer, key: Value, low: Value, high: Value): Value[] {
  const middle = low.add(high).shr(1);
  const isBelow = key.lt(keys.load(middle));
  return [isBelow.select(low, middle), isBelow.select(middle, high)];
}

function checkAscending(trace: Trace, keys: FixedOperand): void {
  trace.kernel({
    name: "check",
    inputs: [keys],
    outputs: [newOperand({ dtype: "int32", shape: [2] })],
    failure: { code: "KeysNotSorted", message: "the keys must be strictly ascending, but the one at index {} is not" },
    build(k, [given, status]) {
      status.store(0, 0);
      k.loop({ from: 1, to: keys.shape[0] }, (at) => {
        k.if(given.load(at).le(given.load(at.sub(1))), () => {
          status.store(0, 1);
          status.store(1, at);
        });
      });
    },
  });
}

/** Sets `ends[b]` to the number of keys in buckets up to `b`. */
function countBuckets(k: KernelBuilder, keys: KernelBuffer, size: number, ends: KernelBuffer, buckets: number): void {
  k.loop(buckets + 1, (bucket) => ends.store(bucket, 0));
  k.loop(size, (at) => {
    const bucket = bucketOf(keys.load(at), buckets);
    ends.store(bucket, ends.load(bucket).add(1));
  });
  k.loop(buckets, (bucket) => ends.store(bucket.add(1), ends.load(bucket).add(ends.load(bucket.add(1)))));
}

/** Gives where each bucket starts, and the keys and rows in bucket order, with a last row of zeros for misses. */
const groupByHash = defineOperator("groupByHash", ["keys", "table?"], (trace, [keys, table]) => {
  checkAscending(trace, keys);
  const [size] = keys.shape;
  const buckets = 2 ** Math.ceil(Math.log2(Math.max(size / PROBES, 1)));
  const rowShape = table?.shape.slice(1) ?? [];
  const width = elementCount(rowShape);
  const outputs = [
    newOperand({ dtype: "int32", shape: [buckets + 1] }),
    newOperand({ dtype: "int32", shape: [size + PROBES] }),
    newOperand({ dtype: table?.dtype ?? "int32", shape: [size + 1, ...rowShape] }),
  ];
  trace.kernel({
    name: "groupByHash",
    inputs: [keys, table ?? keys],
    outputs,
    build(k, [given, givenRows, starts, grouped, rows]) {
      countBuckets(k, given, size, starts, buckets);
      k.loop(PROBES, (extra) => grouped.store(extra.add(size), 0));
      k.loop(size, (step) => {
        const from = step.neg().add(size - 1);
        const key = given.load(from);
        const bucket = bucketOf(key, buckets);
        const to = starts.load(bucket).sub(1);
        starts.store(bucket, to);
        grouped.store(to, key);
        if (table) copyRun(k, trace.target, [givenRows, from.mul(width)], [rows, to.mul(width)], width);
        else rows.store(to, from.add(1));
      });
    },
  });
  fillView(trace, [width], viewOf(outputs[2], [1], size * width), 0);
  return outputs;
});

/**
 * Gives the row of each lookup, and the hits. For strings it gives row numbers from 1, with 0 for a miss.
 * Constant keys and rows are checked and grouped once; each kernel that remains has one task for each lookup.
 */
export function lookUpRows(
  trace: Trace,
  lookups: FixedOperand,
  keys: FixedOperand,
  table: FixedOperand,
): [FixedOperand, FixedOperand] {
  requireLookups(lookups);
  requireType("the keys", keys, "int32");
  requireRank("the keys", keys, 1);
  const [[count], [size]] = [lookups.shape, keys.shape];
  const isText = table.dtype === "string";
  const rowShape = isText ? [] : table.shape.slice(1);
  requireShape("the table", table, [size, ...rowShape]);

  const [starts, grouped, rows] = groupByHash.on(trace, keys, isText ? undefined : table);
  // The first halving has a kernel of its own: in so short a loop, the CPU waits for many keys from memory at once.
  const ranges = newOperand({ dtype: "int32", shape: [count, 2] });
  trace.kernel({
    name: "findBuckets",
    inputs: [lookups, starts, grouped],
    outputs: [ranges],
    build(k, [wanted, bounds, known, range]) {
      k.parallel(count, (task) => {
        const key = wanted.load(task);
        const bucket = bucketOf(key, starts.shape[0] - 1);
        range.store(task.mul(2), halve(known, key, bounds.load(bucket), bounds.load(bucket.add(1))));
      });
    },
  });
  const places = newOperand({ dtype: "int32", shape: [count] });
  const hits = newOperand({ dtype: "uint8", shape: [count] });
  trace.kernel({
    name: "findKeys",
    inputs: [lookups, ranges, grouped],
    outputs: [places, hits],
    build(k, [wanted, range, known, place, hit]) {
      k.parallel(count, (task) => {
        const key = wanted.load(task);
        const [low, high] = [0, 1].map((side) => k.variable(range.load(task.mul(2).add(side))));
        k.while(
          () => high.get().sub(low.get()).gt(PROBES),
          () => {
            const half = halve(known, key, low.get(), high.get());
            low.set(half[0]);
            high.set(half[1]);
          },
        );
        // Looking past the bucket does no harm: keys are distinct, and a place past the last one counts as a miss.
        const first = low.get();
        let found = constant("i32", PROBES);
        for (let probe = PROBES - 1; probe >= 0; probe--) {
          found = known.load(first.add(probe)).eq(key).select(probe, found);
        }
        const at = found.eq(PROBES).select(size, first.add(found).min(size));
        place.store(task, at);
        hit.store(task, at.lt(size).to("i32"));
      });
    },
  });
  // Scales along the first axis belong to rows of the table, not of the result.
  const quantization = table.quantization?.axis === 0 ? undefined : table.quantization;
  const output = newOperand({ dtype: rows.dtype, shape: [count, ...rowShape], quantization });
  const width = elementCount(rowShape);
  trace.kernel({
    name: "copyRows",
    inputs: [places, rows],
    outputs: [output],
    build: (k, [place, from, to]) =>
      k.parallel(count, (task) =>
        copyRun(k, trace.target, [from, place.load(task).mul(width)], [to, task.mul(width)], width),
      ),
  });
  return [output, hits];
}

export function requireLookups(lookups: TensorType): void {
  requireType("the lookups", lookups, "int32");
  requireRank("the lookups", lookups, 1);
}
