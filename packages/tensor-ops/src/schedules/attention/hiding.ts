import { constant, type Value } from "@kernlet/kerngen";
import { combineLanes } from "../reduce.ts";
import { CHUNK } from "./plan.ts";
import { eachVector, type Task } from "./task.ts";

/** A key whose mask lies this far below the best score so far has no weight, whatever its own score. */
const HOPELESS = 1e29;

/** What a window, the lengths and a mask hide from a task's rows. */
export interface Hiding {
  /** No row sees a key outside this range. */
  readonly from: Value;
  readonly to: Value;
  /** Runs `body` for a chunk of keys, unless the mask leaves none of them a weight beside the `best` scores. */
  visit(start: Value, count: Value, best: readonly Value[], body: () => void): void;
  /** A vector of scores for the key that is `at` keys into the chunk, with its mask. */
  apply(scores: Value, start: Value, at: Value, vector: number): Value;
}

function asFloat(mask: Value): Value {
  return mask.element === "bool" ? mask.select(constant("f32", 0), -Infinity) : mask;
}

function maskOf(task: Task): Pick<Hiding, "visit" | "apply"> {
  const { k, plan, width, mask, rowAt } = task;
  if (!mask || !plan.mask) return { visit: (_start, _count, _best, body) => body(), apply: (scores) => scores };
  const { lanes } = plan;
  const [, headStride, queryStride] = plan.mask.strides;
  const isShared = queryStride === 0 && (headStride === 0 || plan.members === 1);
  const turned = isShared ? undefined : k.scratch("f32", CHUNK * width);
  const load = (start: Value, at: Value, vector: number): Value =>
    turned?.load(at.mul(width).add(vector * lanes), lanes) ??
    asFloat(mask(rowAt(0).head, 0, start.add(at))).splat(lanes);
  return {
    visit(start, count, best, body) {
      if (turned) {
        k.loop(width, (lane) => {
          const { head, query } = rowAt(lane);
          k.loop(count, (at) => turned.store(at.mul(width).add(lane), asFloat(mask(head, query, start.add(at)))));
        });
      }
      const counts = k.variable(constant("bool", 0, lanes));
      const bounds = best.map((score) => score.sub(HOPELESS));
      k.loop(count, (at) => {
        const own = eachVector(task, (_, vector) => load(start, at, vector).lt(bounds[vector]).not());
        counts.set(own.reduce((a, b) => a.or(b), counts.get()));
      });
      k.if(combineLanes(counts.get().to("i32"), (a, b) => a.or(b)).ne(0), body);
    },
    apply(scores, start, at, vector) {
      const own = load(start, at, vector);
      return own.eq(-Infinity).select(own, scores.add(own));
    },
  };
}

export function hidingOf(task: Task): Hiding {
  const { k, plan, width, first, end, rowAt } = task;
  const masking = maskOf(task);
  if (!plan.window || !first) return { ...masking, from: constant("i32", 0), to: end };
  const { before, after } = plan.window;
  const positionOf = (lane: Value | number): Value => first.add(rowAt(lane).query);
  const positions = k.scratch("i32", width);
  k.loop(width, (lane) => positions.store(lane, positionOf(lane)));
  return {
    from: positionOf(0).sub(before).max(0),
    to: positionOf(width)
      .add(after + 1)
      .min(end),
    visit: masking.visit,
    apply(scores, start, at, vector) {
      const ahead = start.add(at).sub(positions.load(vector * plan.lanes, plan.lanes));
      return ahead
        .lt(-before)
        .or(ahead.gt(after))
        .select(-Infinity, masking.apply(scores, start, at, vector));
    },
  };
}
