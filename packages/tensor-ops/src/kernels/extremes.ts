import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { turnedOrder } from "../layout/order.ts";
import { permute } from "../layout/permute.ts";
import { combineLanes } from "../schedules/reduce.ts";
import { isFixed, quotientUp, times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { parallel, sizeValue } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

const TASK_ELEMENTS = 16384;
/** A GPU takes two passes of shorter tasks. */
const GPU_TASK_ELEMENTS = 128;
/** Independent accumulators for each extreme, enough to hide the latency of a comparison. */
const ACCUMULATORS = 4;
/** In this order, NaN is passed over. */
const EXTREMES = [(total: Value, x: Value) => x.min(total), (total: Value, x: Value) => x.max(total)];

/** The least and the greatest of 0 and the elements `from` up to `to`, in one pass. */
function extremesOf(k: KernelBuilder, lanes: number, input: KernelBuffer, from: Value, to: Value): Value[] {
  const width = lanes * ACCUMULATORS;
  const whole = to.sub(to.sub(from).and(width - 1));
  const totals = EXTREMES.map(() => Array.from({ length: ACCUMULATORS }, () => k.variable(constant("f32", 0, lanes))));
  const take = (part: number, x: Value): void => {
    for (const [i, combine] of EXTREMES.entries()) totals[i][part].set(combine(totals[i][part].get(), x));
  };
  k.loop({ from, to: whole, step: width }, (at) => {
    for (let part = 0; part < ACCUMULATORS; part++) take(part, input.load(at.add(part * lanes), lanes));
  });
  k.loop({ from: whole, to }, (at) => take(0, input.load(at).splat(lanes)));
  return EXTREMES.map((combine, i) => combineLanes(totals[i].map((total) => total.get()).reduce(combine), combine));
}

/** Both extremes of each task's elements, so that threads share the pass. A short input stays as it is. */
function partialExtremes(trace: Trace, input: Operand, perTask: number): Operand {
  const count = countOf(input.shape);
  if (isFixed(count) && count <= perTask) return input;
  const tasks = quotientUp(count, perTask);
  const output = newOperand({ dtype: "float32", shape: [times(tasks, 2)] });
  trace.kernel({
    name: "extremes",
    inputs: [input],
    outputs: [output],
    build: (k, [elements, pairs]) =>
      parallel(k, tasks, (task) => {
        const from = task.mul(perTask);
        const pair = extremesOf(k, trace.target.lanes, elements, from, from.add(perTask).min(sizeValue(count)));
        for (const [i, extreme] of pair.entries()) pairs.store(task.mul(2).add(i), extreme);
      }),
  });
  return output;
}

/**
 * Finds the least and the greatest of 0 and a float32 tensor's values.
 * @param finish Stores what follows from them in `outputs`.
 */
export function findExtremes(
  trace: Trace,
  given: Operand,
  outputs: readonly Operand[],
  finish: (least: Value, most: Value, ...outputs: KernelBuffer[]) => void,
): void {
  const order = turnedOrder(given);
  const input = order ? permute(trace, given, order) : given;
  const passes = trace.target.isGpu ? [GPU_TASK_ELEMENTS, GPU_TASK_ELEMENTS] : [TASK_ELEMENTS];
  const candidates = passes.reduce((left, perTask) => partialExtremes(trace, left, perTask), input);
  trace.kernel({
    name: "extremes",
    inputs: [candidates],
    outputs,
    build(k, [elements, ...results]) {
      const [least, most] = extremesOf(
        k,
        trace.target.lanes,
        elements,
        sizeValue(0),
        sizeValue(countOf(candidates.shape)),
      );
      finish(least, most, ...results);
    },
  });
}
