// Lanes run along the queries. So keys and values are read in place, one element for all lanes, and the softmax never
// combines lanes. It is taken a chunk of keys at a time: when a better score turns up, what has been summed is rescaled.
import {
  constant,
  expOfNegative,
  type KernelBuffer,
  type KernelBuilder,
  tanh,
  type Value,
  type Variable,
  vector,
} from "@kernlet/kerngen";
import { loopInPieces, offsetOf, parallel } from "../../trace/loops.ts";
import type { Sink } from "../../trace/steps.ts";
import { type Hiding, hidingOf } from "./hiding.ts";
import { CHUNK, LEAST_FLOAT, type Plan } from "./plan.ts";
import { addValues, lineOf, multiplyKeys, type Tables } from "./products.ts";
import { type Task, taskAt, tasksIn } from "./task.ts";

interface Work extends Tables {
  readonly hiding: Hiding;
  /** For each vector: the best score so far, and the sum of all weights relative to it. */
  readonly best: readonly Variable[];
  readonly totals: readonly Variable[];
}

/** Writes the scores of a chunk of keys. */
function scoreChunk(work: Work, start: Value, count: Value): void {
  const { k, width, plan, hiding } = work;
  const { softcap } = plan;
  multiplyKeys(work, start, count);
  k.loop(count, (at) => {
    const line = lineOf(work, work.scores, at).map((own, v) =>
      hiding.apply(softcap ? tanh(own.mul(1 / softcap)).mul(softcap) : own, start, at, v),
    );
    if (softcap || plan.mask || plan.window) work.scores.store(at.mul(width), line);
    for (const [v, best] of work.best.entries()) best.set(line[v].max(best.get()));
  });
}

/** Turns a chunk's scores into weights, and adds its values. */
function weighChunk(work: Work, start: Value, count: Value, formerBest: readonly Value[]): void {
  const { k, width, plan, scores, totals } = work;
  const best = work.best.map((own) => own.get());
  const fading = best.map((own, v) => expOfNegative(formerBest[v].sub(own)));
  for (const [v, total] of totals.entries()) {
    total.set(total.get().mul(fading[v]));
    k.loop(count, (at) => {
      const place = at.mul(width).add(v * plan.lanes);
      const weights = expOfNegative(scores.load(place, plan.lanes).sub(best[v]));
      scores.store(place, weights);
      total.set(total.get().add(weights));
    });
  }
  addValues(work, start, count, fading);
}

function begin(task: Task): Work {
  const { k, width, plan, sinks } = task;
  const [turned, scores, sums] = [plan.size, CHUNK, plan.valueSize].map((lines) => k.scratch("f32", lines * width));
  k.loop(width, (lane) => {
    const { head, query } = task.rowAt(lane);
    k.loop(plan.size, (at) => turned.store(at.mul(width).add(lane), task.queries(head, query, at).mul(plan.scale)));
    scores.store(lane, sinks?.load(head.mul(plan.sinkStride ?? 0)) ?? -Infinity);
  });
  k.loop({ to: plan.valueSize * width, step: plan.lanes }, (at) => sums.store(at, constant("f32", 0, plan.lanes)));
  const firsts = lineOf(task, scores, 0);
  const best = firsts.map((first) => first.max(LEAST_FLOAT));
  const totals = firsts.map((first, v) => k.variable(expOfNegative(first.sub(best[v]))));
  return { ...task, hiding: hidingOf(task), turned, scores, sums, best: best.map((own) => k.variable(own)), totals };
}

function finish(work: Work, sink: Sink): void {
  const { k, width, plan, scores } = work;
  const factors = work.totals.map((total) => {
    const [sum, one] = [total.get(), constant("f32", 1)];
    return plan.isUnguarded ? one.div(sum) : sum.eq(0).select(0, one.div(sum));
  });
  scores.store(0, factors);
  k.loop(work.rows, (lane) => {
    const [{ head, query }, factor] = [work.rowAt(lane), scores.load(lane)];
    const row = offsetOf([work.batch], [plan.queryCount])
      .add(query)
      .mul(plan.groups * plan.members)
      .add(head);
    loopInPieces(k, plan.valueSize, plan.lanes, (element, count) => {
      const sums = Array.from({ length: plan.lanes }, (_, i) =>
        work.sums.load(
          element
            .add(Math.min(i, count - 1))
            .mul(width)
            .add(lane),
        ),
      );
      sink(row, element, [vector(sums).mul(factor)], count);
    });
  });
}

/** Writes attention, whose results have a row for each batch, query and head. */
export function writeAttention(k: KernelBuilder, buffers: readonly KernelBuffer[], sink: Sink, plan: Plan): void {
  parallel(k, tasksIn(plan), (task) => {
    const work = begin(taskAt(k, buffers, plan, task));
    const { from, to, visit } = work.hiding;
    k.loop({ from, to, step: CHUNK }, (start) => {
      const [count, best] = [to.sub(start).min(CHUNK), work.best.map((own) => own.get())];
      visit(start, count, best, () => {
        scoreChunk(work, start, count);
        weighChunk(work, start, count, best);
      });
    });
    finish(work, sink);
  });
}
