import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { elementCount } from "@kernlet/tensor-types";
import { filled } from "../kernels/scatter.ts";
import { map } from "../layout/map.ts";
import {
  invalidArgument,
  invalidShape,
  requireIntegers,
  requireRank,
  requireSameType,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { atLeast, quotientUp } from "../sizes/arithmetic.ts";
import { pinAll, showShape } from "../sizes/shapes.ts";
import { indexOf, parallel } from "../trace/loops.ts";
import { constantValue, type Operand } from "../trace/operand.ts";

/** Rows that go through a tree one after another, while it is in the cache. */
const ROWS_OF_TASK = 64;
/** Each step down a tree waits for the one before it, so several trees are walked side by side. */
const TREES_AT_ONCE = 4;

/** The options of {@link walkTrees}. */
export interface WalkTreesOptions {
  /** The columns of the result. */
  readonly targetCount: number;
  /** How the votes for one target come together. `"sum"` by default. */
  readonly combine?: "sum" | "min" | "max";
}

/** Requires tables in which every walk ends at a leaf and stays in bounds, and gives how many features they read. */
function checkTables(tables: readonly Operand[], targetCount: number): number {
  for (const table of tables) requireType("each table of indices", table, "int32");
  const [roots, branches, leaves, targets] = tables.map((table) => constantValue(table).data as Int32Array);
  const follows = (node: number, parent: number): boolean =>
    node < 0 ? ~node < leaves.length - 1 : node > parent && 4 * node < branches.length;
  let isSound =
    roots.every((root) => follows(root, -1)) &&
    leaves.every((start) => start >= 0 && start <= targets.length) &&
    targets.every((target) => target >= 0 && target < targetCount);
  let features = 0;
  for (let at = 0; at < branches.length; at++) {
    isSound &&= at % 4 === 0 ? branches[at] >= 0 : follows(branches[at], at >> 2);
    if (at % 4 === 0) features = Math.max(features, branches[at] + 1);
  }
  if (!isSound) throw invalidArgument("the trees lead outside their tables, or back to an earlier branch");
  return features;
}

/** Follows the branches from each of some nodes down to a leaf. */
function findLeaves(
  k: KernelBuilder,
  starts: readonly Value[],
  [branches, bounds]: readonly KernelBuffer[],
  featureAt: (feature: Value) => Value,
): Value[] {
  const nodes = starts.map((start) => k.variable(start));
  const isAnyBranch = (): Value =>
    nodes
      .map((node) => node.get())
      .reduce((a, b) => a.and(b))
      .ge(0);
  k.while(isAnyBranch, () => {
    for (const node of nodes) {
      const branch = node.get().max(0);
      const x = featureAt(branches.load(branch.mul(4)));
      const isInside = x.ge(bounds.load(branch.mul(2))).and(x.le(bounds.load(branch.mul(2).add(1))));
      const way = isInside.to("i32").sub(x.ne(x).to("i32"));
      node.set(
        node
          .get()
          .lt(0)
          .select(node.get(), branches.load(branch.mul(4).add(2).sub(way))),
      );
    }
  });
  return nodes.map((node) => node.get().not());
}

/**
 * Sends each row of `[rows, features]` down some decision trees, and combines the votes of the leaves that it reaches.
 * A target that gets no vote is 0. A node is the number of a branch, or the complement `~i` of a leaf's.
 *
 * - `roots`: the first node of each tree.
 * - `branches`, `[n, 4]`: a feature, and the next node if that lies within the bounds, outside them, or is NaN. A
 *   branch comes after all that lead to it.
 * - `bounds`, `[n, 2]`: the least and the greatest value that is within.
 * - `leaves`: leaf `i` casts the votes from `leaves[i]` up to `leaves[i + 1]`.
 * - `targets` and `weights`: what each vote is for, and how much.
 */
export const walkTrees = defineOpenOperator(
  "walkTrees",
  ["input", "roots:known", "branches:known", "bounds", "leaves:known", "targets:known", "weights"],
  (trace, inputs, { targetCount, combine = "sum" }: WalkTreesOptions) => {
    const [input, roots, branches, bounds, leaves, targets, weights] = inputs;
    requireType("the input", input, "float32", "float64");
    requireSameType([input, bounds, weights]);
    requireRank("the input", input, 2);
    requireIntegers("targetCount", [targetCount], 1, 1);
    requireShape("the branches", branches, [branches.shape[0] ?? 0, 4]);
    requireShape("the bounds", bounds, [branches.shape[0], 2]);
    requireShape("the weights", weights, targets.shape);
    if (!["sum", "min", "max"].includes(combine)) throw invalidArgument(`there is no "${combine}" of votes`);
    const [rows, features] = input.shape;
    const needed = checkTables([roots, branches, leaves, targets], targetCount);
    if (!atLeast(features, needed))
      throw invalidShape(`the trees read ${needed} features, got ${showShape(input.shape)}`);

    const trees = elementCount(pinAll(roots.shape));
    // A minimum or a maximum passes over NaN, which so stands for no vote yet.
    const totals = filled(
      trace,
      { dtype: input.dtype, shape: [rows, targetCount] },
      combine === "sum" ? 0 : Number.NaN,
    );
    trace.kernel({
      name: "trees",
      inputs,
      outputs: [totals],
      build(k, [source, starts, tests, limits, firstVotes, columns, amounts, result]) {
        const castVotes = (row: Value, leaf: Value): void =>
          k.loop({ from: firstVotes.load(leaf), to: firstVotes.load(leaf.add(1)) }, (vote) => {
            const at = row.mul(targetCount).add(columns.load(vote));
            result.store(at, result.load(at)[combine === "sum" ? "add" : combine](amounts.load(vote)));
          });
        parallel(k, quotientUp(rows, ROWS_OF_TASK), (task) =>
          k.loop({ from: 0, to: trees, step: TREES_AT_ONCE }, (first) => {
            const group = Array.from({ length: TREES_AT_ONCE }, (_, i) => first.add(i));
            const tops = group.map((tree) => starts.load(tree.min(trees - 1)));
            k.loop({ from: task.mul(ROWS_OF_TASK), to: task.add(1).mul(ROWS_OF_TASK).min(indexOf(rows)) }, (row) => {
              const found = findLeaves(k, tops, [tests, limits], (at) =>
                source.load(row.mul(indexOf(features)).add(at)),
              );
              for (const [i, leaf] of found.entries()) k.if(group[i].lt(trees), () => castVotes(row, leaf));
            });
          }),
        );
      },
    });
    return combine === "sum" ? totals : map(trace, [totals], totals, (x) => x.eq(x).select(x, constant(x.element, 0)));
  },
  { options: ["targetCount", "combine"] },
);
