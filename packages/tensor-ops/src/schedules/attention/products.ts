// The two products of attention for a chunk of keys, with lanes along the queries or, for a lone one, along its elements.
import { constant, type KernelBuffer, type Value } from "@kernlet/kerngen";
import { asValue, loopInPieces } from "../../trace/loops.ts";
import { combineLanes } from "../reduce.ts";
import { eachVector, type Task } from "./task.ts";

/** The vectors of a value that stay in registers while a lone query's weights pass. */
const VALUE_VECTORS = 8;

/** A task and its memory. Each table has a line of lanes for each element of a query, key of a chunk, or element of a value. */
export interface Tables extends Task {
  readonly turned: KernelBuffer;
  readonly scores: KernelBuffer;
  readonly sums: KernelBuffer;
}

export function lineOf(task: Task, table: KernelBuffer, line: Value | number): Value[] {
  return eachVector(task, (lane) => table.load(asValue(line).mul(task.width).add(lane), task.plan.lanes));
}

/** Adds `sum over steps of scalarOf(row, step) * table[step]` to each of some rows of vectors. */
function accumulate(
  task: Task,
  firsts: readonly Value[][],
  [table, steps]: readonly [KernelBuffer, Value | number],
  scalarOf: (row: number, step: Value) => Value,
): Value[][] {
  const sums = firsts.map((line) => line.map((first) => task.k.variable(first)));
  task.k.loop(steps, (step) => {
    const line = lineOf(task, table, step);
    for (const [row, own] of sums.entries()) {
      const scalar = scalarOf(row, step);
      for (const [v, sum] of own.entries()) sum.set(scalar.mulAdd(line[v], sum.get()));
    }
  });
  return sums.map((line) => line.map((sum) => sum.get()));
}

/** The scores of `rows` keys from `first` on. */
function scoresOf(task: Tables, first: Value, rows: number): Value[][] {
  const { k, plan, group } = task;
  const { depthLanes } = plan;
  const zeros = eachVector(task, () => constant("f32", 0, depthLanes ?? plan.lanes));
  if (!depthLanes) {
    const keyOf = (row: number, element: Value): Value => task.keys(group, first.add(row), element);
    return accumulate(task, Array(rows).fill(zeros), [task.turned, plan.size], keyOf);
  }
  const sums = Array.from({ length: rows }, () => k.variable(zeros[0]));
  k.loop({ to: plan.size, step: depthLanes }, (element) => {
    const query = task.turned.load(element, depthLanes);
    for (const [row, sum] of sums.entries())
      sum.set(query.mulAdd(task.keys(group, first.add(row), element, depthLanes), sum.get()));
  });
  return sums.map((sum) => [combineLanes(sum.get(), (a, b) => a.add(b))]);
}

/** Writes the products of the queries and `count` keys from `start` on. */
export function multiplyKeys(task: Tables, start: Value, count: Value): void {
  const { k, width, plan } = task;
  const score = (rows: number) => (at: Value) => {
    for (const [row, line] of scoresOf(task, start.add(at), rows).entries())
      task.scores.store(at.add(row).mul(width), line);
  };
  const whole = count.sub(count.rem(plan.height));
  k.loop({ to: whole, step: plan.height }, score(plan.height));
  k.loop({ from: whole, to: count }, score(1));
}

/** Multiplies the sums by `fading`, and adds those keys' values by the weights that have replaced their scores. */
export function addValues(task: Tables, start: Value, count: Value, fading: readonly Value[]): void {
  const { k, width, plan, group, scores, sums } = task;
  const { depthLanes, valueSize } = plan;
  if (depthLanes) {
    loopInPieces(k, valueSize, VALUE_VECTORS * depthLanes, (first, length) => {
      const elements = Array.from({ length: length / depthLanes }, (_, v) => first.add(v * depthLanes));
      const totals = elements.map((element) => k.variable(sums.load(element, depthLanes).mul(fading[0])));
      k.loop(count, (at) => {
        const weight = scores.load(at);
        for (const [v, total] of totals.entries()) {
          total.set(weight.mulAdd(task.values(group, start.add(at), elements[v], depthLanes), total.get()));
        }
      });
      sums.store(
        first,
        totals.map((total) => total.get()),
      );
    });
    return;
  }
  loopInPieces(k, valueSize, plan.height, (element, rows) => {
    const firsts = Array.from({ length: rows }, (_, row) =>
      lineOf(task, sums, element.add(row)).map((sum, v) => sum.mul(fading[v])),
    );
    const elementOf = (row: number, at: Value): Value => task.values(group, start.add(at), element.add(row));
    for (const [row, line] of accumulate(task, firsts, [scores, count], elementOf).entries()) {
      sums.store(element.add(row).mul(width), line);
    }
  });
}
