// A workgroup takes a few rows, in the lanes of its vectors, through the keys a chunk at a time. First each thread scores
// one key, and then it adds some keys' values to one piece of the result. When a better score turns up, the sums fade.
import {
  constant,
  expOfNegative,
  type KernelBuffer,
  type KernelBuilder,
  tanh,
  type Value,
  vector,
} from "@kernlet/kerngen";
import { barrier, sharedMemory, workgroups } from "@kernlet/kerngen/gpu";
import {
  type AttentionPlan,
  type AttentionTask,
  LEAST_FLOAT,
  launched,
  offsetOf,
  scheduleAttention,
  stridedOf,
  taskAt,
  tasksIn,
} from "@kernlet/tensor-ops/scheduling";
import { type Attention, type Operand, pin, type Sink, type Trace } from "@kernlet/tensor-ops/steps";
import { type Capabilities, GROUP_SIZE } from "../capabilities.ts";
import { acrossGroup } from "./across.ts";
import { addWithTraits } from "./traits.ts";
import { lanesFitting, listOf, QUAD } from "./vectors.ts";

/** The queries of a longer head would not fit a workgroup's memory beside the sums. */
const LONGEST_HEAD = 256;

interface Rows extends AttentionTask {
  readonly own: readonly { readonly head: Value; readonly query: Value }[];
}

/** The elements of a key or a value that can be read at once. */
function unitOf({ offset, strides }: AttentionPlan["keys"], size: number): number {
  return strides[3] === 1 ? lanesFitting([size, offset, ...strides.slice(0, 3)]) : 1;
}

/** Says that an index is a whole number of vectors, which a product of open sizes does not show. */
function loadAligned(buffer: KernelBuffer, at: Value, lanes = 1): Value {
  return buffer.load(lanes === 1 ? at : at.shr(2).mul(QUAD), lanes);
}

/** Makes the function that gives the rows' scores for a key. */
function scorer({ k, plan, width, own, group, queries, keys }: Rows, member: Value): (key: Value) => Value {
  const { size, softcap } = plan;
  const turned = sharedMemory(k, "f32", size * width);
  k.loop({ from: member, to: size, step: GROUP_SIZE }, (at) =>
    turned.store(at.mul(width), vector(own.map(({ head, query }) => queries(head, query, at))).mul(plan.scale)),
  );
  barrier();
  const unit = unitOf(plan.keys, size);
  return (key) => {
    const total = k.variable(constant("f32", 0, width));
    k.loop(size / unit, (step) => {
      const elements = keys(group, key, step.mul(unit), unit);
      for (let i = 0; i < unit; i++) {
        total.set(turned.load(step.mul(unit).add(i).mul(width), width).mulAdd(elements.lane(i), total.get()));
      }
    });
    return softcap ? tanh(total.get().mul(1 / softcap)).mul(softcap) : total.get();
  };
}

/** The rows' scores for a key with their mask, and which rows see it. No arithmetic is done on an infinity. */
function masked({ plan, width, own, mask, first }: Rows, key: Value, scores: Value): [scores: Value, isSeen: Value] {
  let isSeen = constant("bool", 1, width);
  if (plan.window && first) {
    const ahead = key.sub(first).sub(vector(own.map(({ query }) => query)));
    isSeen = ahead.ge(-plan.window.before).and(ahead.le(plan.window.after));
  }
  if (!mask) return [scores, isSeen];
  const added = vector(own.map(({ head, query }) => mask(head, query, key)));
  if (added.element === "bool") return [scores, isSeen.and(added)];
  const isShown = added.lt(LEAST_FLOAT).not();
  return [scores.add(isShown.select(added, 0)), isSeen.and(isShown)];
}

/** No row sees a key outside this range. */
function seenKeys({ plan: { window }, own, first, end }: Rows): { from: Value; to: Value } {
  if (!window || !first) return { from: constant("i32", 0), to: end };
  const [top, bottom] = [own[0], own[own.length - 1]].map(({ query }) => first.add(query));
  return { from: top.sub(window.before).max(0), to: bottom.add(window.after + 1).min(end) };
}

function writeRows(rows: Rows, sink: Sink, member: Value, hasSubgroups: boolean): void {
  const { k, plan, width, own, sinks } = rows;
  const [scoreOf, across] = [scorer(rows, member), acrossGroup(k, member, width, hasSubgroups)];
  const unit = unitOf(plan.values, plan.valueSize);
  const pieces = plan.valueSize / unit;
  const slices = Math.floor(GROUP_SIZE / pieces);
  const [piece, slice] = [member.rem(pieces), member.div(pieces)];

  const firsts = sinks && vector(own.map(({ head }) => sinks.load(head.mul(plan.sinkStride ?? 0))));
  const best = k.variable(firsts?.max(LEAST_FLOAT) ?? constant("f32", LEAST_FLOAT, width));
  const none = constant("f32", 0, width);
  const total = k.variable(firsts ? member.eq(0).select(expOfNegative(firsts.sub(best.get())), none) : none);
  const sums = own.map(() => k.variable(constant("f32", 0, unit)));
  // The weights of each chunk, and at the end the sums of each slice.
  const shared = sharedMemory(k, "f32", width * GROUP_SIZE * unit);
  const { from, to } = seenKeys(rows);
  k.loop({ from, to, step: GROUP_SIZE }, (start) => {
    const key = start.add(member).min(to.sub(1));
    const [scores, isVisible] = masked(rows, key, scoreOf(key));
    const isSeen = isVisible.and(start.add(member).lt(to));
    const former = best.get();
    const top = across("max", isSeen.select(scores, former)).max(former);
    const [fading, weight] = [expOfNegative(former.sub(top)), isSeen.select(expOfNegative(scores.sub(top)), 0)];
    best.set(top);
    total.set(total.get().mulAdd(fading, weight));
    shared.store(member.mul(width), weight);
    barrier();
    for (const [row, sum] of sums.entries()) sum.set(sum.get().mul(fading.lane(row)));
    const count = slice.lt(slices).select(to.sub(start).min(GROUP_SIZE), 0);
    k.loop({ from: slice, to: count, step: slices }, (at) => {
      const value = rows.values(rows.group, start.add(at), piece.mul(unit), unit);
      const factors = shared.load(at.mul(width), width);
      for (const [row, sum] of sums.entries()) sum.set(value.mulAdd(factors.lane(row), sum.get()));
    });
  });

  const totals = across("add", total.get());
  for (const [row, sum] of sums.entries()) {
    const whole = totals.lane(row);
    const share = whole.eq(0).select(plan.isUnguarded ? NaN : 0, sum.get().div(whole));
    shared.store(member.add(row * GROUP_SIZE).mul(unit), share);
  }
  barrier();
  k.loop({ from: slice, to: slice.lt(slices).select(rows.rows, 0), step: slices }, (lane) => {
    const result = k.variable(constant("f32", 0, unit));
    k.loop(slices, (other) =>
      result.set(result.get().add(shared.load(lane.mul(GROUP_SIZE).add(other.mul(pieces)).add(piece).mul(unit), unit))),
    );
    const { head, query } = rows.rowAt(lane);
    const row = offsetOf([rows.batch], [plan.queryCount])
      .add(query)
      .mul(plan.groups * plan.members)
      .add(head);
    sink(row, piece.mul(unit), [result.get()], unit);
  });
}

export function attend(trace: Trace, attention: Attention, { hasSubgroups }: Capabilities): Operand | undefined {
  const sizes = [attention.keys, attention.values].map(({ shape }) => pin(shape[3]));
  if (sizes.some((size) => size === 0 || size > LONGEST_HEAD)) return undefined;
  if (sizes[1] / unitOf(stridedOf(attention.values), sizes[1]) > GROUP_SIZE) return undefined;
  const write = (k: KernelBuilder, buffers: readonly KernelBuffer[], sink: Sink, plan: AttentionPlan): void =>
    workgroups(k, launched(tasksIn(plan)), GROUP_SIZE, (group, member) => {
      const task = taskAt(k, buffers, plan, group, loadAligned);
      writeRows({ ...task, own: listOf(task.width, task.rowAt) }, sink, member, hasSubgroups);
    });
  // A lone query's heads get a workgroup each, or there would be too few.
  const lanes = attention.queries.shape[2] === 1 ? 1 : QUAD;
  return addWithTraits(trace, () =>
    scheduleAttention(trace, attention, () => ({ lanes, vectors: 1, height: 1 }), write),
  );
}
