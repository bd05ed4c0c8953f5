import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { indexOf, sizeValue } from "../../trace/loops.ts";
import type { Sink } from "../../trace/steps.ts";
import { rowWords, VECTORS, wordsIn } from "./layout.ts";
import { type BlockPlan, EACH_VECTOR, forEachPanel, type Panel } from "./panel.ts";

/** A product by 16-bit dot products. */
export interface DotsPlan extends BlockPlan {
  /** The rows of a tile. */
  readonly height: number;
  /** Each row is the sum of so many rounded ones. */
  readonly parts: number;
  /** How many of a word's pairs are taken in one round of a loop. */
  readonly unrolled: number;
}

interface Job extends Panel {
  readonly k: KernelBuilder;
  readonly plan: DotsPlan;
  readonly inputs: KernelBuffer;
}

/** Calls `step` with the place of each pair in a span, and a way to get each vector of its weights. */
type Walk = (span: Value, step: (pair: Value, weights: (vector: number) => Value) => void) => void;

/** Adds the products of the two 16-bit numbers in each word. */
function addPairs(sum: Value, inputs: Value, weights: Value): Value {
  if (sum.lanes > 1) return sum.addDot(inputs.splat(sum.lanes).bitcast("i16"), weights.bitcast("i16"));
  return sum.add(inputs.shl(16).shr(16).mul(weights.and(0xffff))).add(inputs.shr(16).mul(weights.shr(16)));
}

/** Decodes the weights in registers. */
function packedWalk({ k, plan, read }: Job): Walk {
  const { bits, unrolled } = plan;
  const [pairs, mask] = [16 / bits, (2 ** bits - 1) * 0x10001];
  return (span, step) =>
    k.loop(wordsIn(plan), (word) => {
      const words = EACH_VECTOR.map((vector) => k.variable(read(span, word, vector)));
      k.loop({ to: pairs, step: unrolled }, (first) => {
        const shifted = (vector: number, by: number): Value =>
          by ? words[vector].get().shr(bits * by) : words[vector].get();
        for (let i = 0; i < unrolled; i++)
          step(word.mul(pairs).add(first).add(i), (vector) => shifted(vector, i).and(mask));
        if (unrolled < pairs) for (const vector of EACH_VECTOR) words[vector].set(shifted(vector, unrolled));
      });
    });
}

/** Decodes the panel once, into memory that stays in the cache while all rows pass. */
function decodedWalk(panel: Job, decoded: KernelBuffer): Walk {
  const { k, plan } = panel;
  const [{ lanes }, pairs] = [plan, plan.span / 2];
  const placeOf = (span: Value, pair: Value): Value =>
    span
      .mul(pairs)
      .add(pair)
      .mul(VECTORS * lanes);
  k.loop(plan.spans, (span) =>
    packedWalk(panel)(span, (pair, weights) => decoded.store(placeOf(span, pair), EACH_VECTOR.map(weights))),
  );
  return (span, step) =>
    k.loop(pairs, (pair) => step(pair, (vector) => decoded.load(placeOf(span, pair).add(vector * lanes), lanes)));
}

/** The results for some rows, as vectors of columns. */
function multiplyTile({ k, plan, inputs, read }: Job, rows: readonly Value[], walk: Walk): Value[][] {
  const { lanes, spans, parts } = plan;
  const totals = rows.map(() => EACH_VECTOR.map(() => k.variable(constant("f32", 0, lanes))));
  k.loop(spans, (span) => {
    const places = rows.flatMap((row) =>
      Array.from({ length: parts }, (_, part) => row.mul(spans).add(span).mul(parts).add(part).mul(rowWords(plan))),
    );
    const startOf = (row: number): Value => inputs.load(places[row].add(plan.span / 2)).splat(lanes);
    const sums = places.map((_, row) => startOf(row)).map((start) => EACH_VECTOR.map(() => k.variable(start)));
    walk(span, (pair, weightsOf) => {
      const pairs = places.map((place) => inputs.load(place.add(pair)));
      for (const vector of EACH_VECTOR) {
        const weights = weightsOf(vector);
        for (const [row, line] of sums.entries()) line[vector].set(addPairs(line[vector].get(), pairs[row], weights));
      }
    });
    const factors = places.map((place) => inputs.as("f32").load(place.add(plan.span / 2 + 1)));
    for (const vector of EACH_VECTOR) {
      const scales = read(span, wordsIn(plan), vector, "f32");
      const zeros = plan.hasZeroPoints ? read(span, wordsIn(plan) + 1, vector, "f32") : undefined;
      for (const [row, line] of sums.entries()) {
        const [centred, total] = [line[vector].get().to("f32"), totals[Math.floor(row / parts)][vector]];
        const sum = zeros?.mulAdd(startOf(row).to("f32"), centred) ?? centred;
        total.set(sum.mul(scales).mulAdd(factors[row], total.get()));
      }
    }
  });
  return totals.map((line) => line.map((total) => total.get()));
}

/** Writes a product of rounded rows and packed weights. */
export function writeByDots(
  k: KernelBuilder,
  [inputs, packed]: readonly KernelBuffer[],
  sink: Sink,
  plan: DotsPlan,
): void {
  const { lanes, spans, height } = plan;
  const decoded = height > 1 ? k.scratch("i32", (spans * plan.span * VECTORS * lanes) / 2) : undefined;
  // A long epilogue takes its rows from memory, or it would have the sums kept there while they are made.
  const relay = height > 2 && sink.isLong ? k.scratch("f32", height * VECTORS * lanes) : undefined;
  forEachPanel(k, packed, plan, (panel) => {
    const job: Job = { ...panel, k, plan, inputs };
    const walk = decoded ? decodedWalk(job, decoded) : packedWalk(job);
    k.loop({ to: indexOf(plan.rows), step: height }, (top) => {
      // The last tile repeats the last row.
      const rows = Array.from({ length: height }, (_, i) => (i ? top.add(i).min(sizeValue(plan.rows).sub(1)) : top));
      const results = multiplyTile(job, rows, walk);
      if (relay) for (const [i, line] of results.entries()) relay.store(i * VECTORS * lanes, line);
      const relayed = (count: number, row: Value): void => {
        const line = EACH_VECTOR.map((vector) =>
          (relay as KernelBuffer).load(row.mul(VECTORS).add(vector).mul(lanes), lanes),
        );
        sink(top.add(row), panel.column, line, count);
      };
      panel.withCount((count) => {
        if (relay) k.loop(sizeValue(plan.rows).sub(top).min(height), (row) => relayed(count, row));
        else for (const [i, line] of results.entries()) sink(rows[i], panel.column, line, count);
      });
    });
  });
}
