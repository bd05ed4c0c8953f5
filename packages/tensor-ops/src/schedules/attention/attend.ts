import type { Target } from "@kernlet/kerngen";
import { liesInOrder } from "../../layout/in-order.ts";
import { planned, produce } from "../../layout/map.ts";
import { permute } from "../../layout/permute.ts";
import { isFixed, pin, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf, repeatingStrides, type Sizes } from "../../sizes/shapes.ts";
import type { Attention } from "../../trace/backend.ts";
import { type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { stridedOf } from "../../trace/views.ts";
import { writeAttention } from "./kernel.ts";
import type { Placing, Plan } from "./plan.ts";

type Placed = [placing: Placing, ...parameters: Operand[]];

function placed(operand: Operand): Placed {
  const strided = stridedOf(operand);
  const { source, shape, strides, offset } = strided;
  const { room, open, type } = source.storage;
  const isWhole = liesInOrder(strided) && [2, 3].every((axis) => shape[axis] === (open ?? type).shape[axis]);
  if (!room || !isWhole) return [{ offset, strides }, source];
  const [, groups, , size] = shape;
  return [{ offset: 0, strides: [times(groups, size), size, size, 1], isCache: true }, source, room];
}

function placedMask(mask: Operand, shape: Sizes): Placed {
  const repeating = repeatingStrides(mask.shape, shape);
  const { source, strides, offset } = stridedOf(reshaped(mask, [1, 1, 1, 1, ...mask.shape].slice(-4)));
  return [{ offset, strides: strides.map((stride, axis) => repeating[axis] && stride) }, source];
}

type Tile = Pick<Plan, "lanes" | "vectors" | "height" | "depthLanes">;

/**
 * A task is no wider than its rows need.
 * @param runs The lengths of the runs of neighbouring elements in a key and in a value.
 */
function tileFor({ lanes: widest, registers }: Target, rows: Size, runs: readonly number[]): Tile {
  const most = isFixed(rows) ? rows : Infinity;
  const depthLanes = [widest, 4].find((own) => own > 1 && own <= widest && runs.every((run) => run % own === 0));
  if (depthLanes && 2 * most <= depthLanes) return { lanes: 1, vectors: 1, height: 4, depthLanes };
  const lanes = most <= 4 ? Math.min(widest, 4) : widest;
  const vectors = most <= lanes ? 1 : most <= 2 * lanes ? 2 : 4;
  return { lanes, vectors, height: vectors === 4 && registers < 32 ? 2 : 4 };
}

/**
 * Adds the kernel of attention.
 * @param tileOf Chooses the tile from the rows of a group, and the runs in a key and in a value.
 */
export function scheduleAttention(
  trace: Trace,
  attention: Attention,
  tileOf: typeof tileFor = tileFor,
  write: typeof writeAttention = writeAttention,
): Operand {
  const { scale, softcap, isUnguarded, window, lengths, sinks } = attention;
  const [[batches, heads, queryCount, size], [, groups, keyCount, valueSize]] = [
    attention.queries.shape,
    attention.values.shape,
  ];
  const members = pin(heads) / pin(groups);
  const [queries, keys, values] = [attention.queries, attention.keys, attention.values].map(placed);
  const mask = attention.mask && placedMask(attention.mask, [batches, heads, queryCount, keyCount]);
  const starts = typeof window?.first === "object" && "storage" in window.first ? window.first : undefined;
  const runs = [size, valueSize].map((own, i) => ([keys, values][i][0].strides[3] === 1 ? pin(own) : 1));
  const plan: Plan = {
    ...tileOf(trace.target, times(queryCount, members), runs),
    ...{ batches, groups: pin(groups), members, queryCount, keyCount, size: pin(size), valueSize: pin(valueSize) },
    ...{ scale, softcap, isUnguarded, queries: queries[0], keys: keys[0], values: values[0], mask: mask?.[0] },
    window: window && { ...window, first: starts ? undefined : (window.first as Size) },
    hasLengths: lengths !== undefined,
    sinkStride: sinks && (countOf(sinks.shape) === 1 ? 0 : 1),
  };
  const parameters = [queries, keys, values, mask].flatMap((own) => (own?.slice(1) ?? []) as Operand[]);
  const rows = countOf([batches, queryCount, heads]);
  const shape = [batches, queryCount, heads, valueSize];
  const merged = produce(trace, { dtype: "float32", shape }, [rows, valueSize], {
    name: "attention",
    inputs: [...parameters, starts, lengths, sinks].filter((own) => own !== undefined),
    multiplyAdds: countOf([rows, keyCount, plan.size + plan.valueSize]),
    ...planned("f32", write, plan),
  });
  // The heads are mostly merged next, which undoes this.
  return permute(trace, merged, [0, 2, 1, 3]);
}

/** Hands attention to the trace's back end. It is apart from `dispatch.ts`, which every page downloads. */
export function attend(trace: Trace, attention: Attention): Operand {
  return trace.circumstances.backend?.attend?.(trace, attention) ?? scheduleAttention(trace, attention);
}
