// Decision trees in any of the file's forms, as the tables that `walkTrees` takes.
import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged } from "../../errors.ts";
import type { NodeReader } from "../../reading/node.ts";

/** The comparisons, in the order of their numbers. */
export const MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"];

/** A node is the position of a branch, or the complement `~i` of a leaf's. */
export interface Branch {
  readonly feature: number;
  readonly mode: number;
  readonly threshold: number;
  readonly ifTrue: number;
  readonly ifFalse: number;
  readonly isTrueIfMissing: boolean;
}

/** What the leaves add to the targets, as three lists of one length. */
export interface Votes {
  readonly leaves: readonly number[];
  readonly targets: readonly number[];
  readonly weights: readonly number[];
}

export interface Forest {
  readonly roots: readonly number[];
  readonly branches: readonly Branch[];
  readonly leafCount: number;
  readonly votes: Votes;
}

/** A position for each branch, after those of all that lead to it. Exporters let branches share what follows them. */
function placesOf(branches: readonly Branch[]): Int32Array {
  const parents = new Int32Array(branches.length);
  for (const { ifTrue, ifFalse } of branches) for (const node of [ifTrue, ifFalse]) if (node >= 0) parents[node]++;
  const places = new Int32Array(branches.length);
  const ready = [...parents.keys()].filter((branch) => parents[branch] === 0).reverse();
  let placed = 0;
  for (let branch = ready.pop(); branch !== undefined; branch = ready.pop()) {
    places[branch] = placed++;
    const { ifTrue, ifFalse } = branches[branch];
    for (const node of [ifFalse, ifTrue]) if (node >= 0 && --parents[node] === 0) ready.push(node);
  }
  if (placed < branches.length) throw damaged("a tree has a cycle");
  return places;
}

function checked(index: number, least: number, end: number, what: string): number {
  if (!(index >= least && index < end)) throw damaged(`a tree names a ${what} that does not exist`);
  return index;
}

/** The votes for each target, for rows of float32 or float64. */
export function walk(n: NodeReader, rows: Value, forest: Forest, targetCount: number, combine = "sum"): Value {
  const { roots, branches, leafCount, votes } = forest;
  const places = placesOf(branches);
  const moved = (node: number): number =>
    checked(node, -leafCount, branches.length, "node") < 0 ? node : places[node];
  const Floats = rows.dtype === "float32" ? Float32Array : Float64Array;
  const [tests, bounds] = [new Int32Array(4 * branches.length), new Floats(2 * branches.length)];
  for (const [i, { feature, mode, threshold, ifTrue, ifFalse, isTrueIfMissing }] of branches.entries()) {
    // Each comparison asks whether a feature lies within a range, or with an odd number, whether it lies outside one.
    const name = MODES[checked(mode, 0, MODES.length, "mode")];
    const [within, outside] = mode % 2 === 0 ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
    const missing = isTrueIfMissing || name === "BRANCH_NEQ" ? ifTrue : ifFalse;
    tests.set([checked(feature, 0, 2 ** 31, "feature"), moved(within), moved(outside), moved(missing)], 4 * places[i]);
    bounds[2 * places[i]] = name === "BRANCH_LEQ" || name === "BRANCH_GT" ? -Infinity : threshold;
    bounds[2 * places[i] + 1] = name === "BRANCH_GTE" || name === "BRANCH_LT" ? Infinity : threshold;
  }

  const starts = new Int32Array(leafCount + 1);
  for (const leaf of votes.leaves) starts[checked(leaf, 0, leafCount, "leaf")]++;
  for (let leaf = 0; leaf < leafCount; leaf++) starts[leaf + 1] += starts[leaf];
  const [targets, weights] = [new Int32Array(votes.leaves.length), new Floats(votes.leaves.length)];
  for (let vote = targets.length - 1; vote >= 0; vote--) {
    const at = --starts[votes.leaves[vote]];
    targets[at] = checked(votes.targets[vote], 0, targetCount, "target");
    weights[at] = votes.weights[vote];
  }

  const table = (data: Int32Array | Float32Array | Float64Array, width = 1): Value => {
    const dtype = data instanceof Int32Array ? "int32" : rows.dtype;
    return n.writer.constant(tensor(dtype as "int32", [data.length / width, width], data as Int32Array));
  };
  const tables = [
    table(Int32Array.from(roots, moved)),
    table(tests, 4),
    table(bounds, 2),
    table(starts),
    table(targets),
    table(weights),
  ];
  return n.op("walkTrees", [rows, ...tables], { targetCount, combine });
}
