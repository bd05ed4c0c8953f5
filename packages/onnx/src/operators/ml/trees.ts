import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../../errors.ts";
import type { NodeReader, Rows } from "../../reading/node.ts";
import { type Branch, type Forest, MODES, walk } from "./forest.ts";
import { floatsOf, listOf, rowsOf } from "./lists.ts";
import { applyTransform, bestLabel, binaryLabel, forBothClasses, TRANSFORMS, transformed } from "./scores.ts";

/** In the order of their numbers. */
const AGGREGATES = ["AVERAGE", "SUM", "MIN", "MAX"];
const EQUAL = 4;
const MEMBER = 6;

function numbersIn(n: NodeReader, name: string): number[] {
  return Array.from(n.tensor(name).read().data as ArrayLike<unknown>, Number);
}

/** An attribute of floats, or its twin that may hold float64. */
function realsOf(n: NodeReader, name: string): readonly number[] {
  const floats = n.floats(name, []);
  return n.has(`${name}_as_tensor`) ? numbersIn(n, `${name}_as_tensor`) : floats;
}

function requireOneLength(...lists: readonly ArrayLike<unknown>[]): void {
  if (lists.some(({ length }) => length !== lists[0].length)) throw damaged("the lists of a tree differ in length");
}

/** What both forms say alike about their nodes. */
function testsOf(n: NodeReader): (readonly number[])[] {
  n.ignore("nodes_hitrates", "nodes_hitrates_as_tensor");
  const lists = ["featureids", "truenodeids", "falsenodeids"].map((name) => n.ints(`nodes_${name}`));
  return [...lists, n.ints("nodes_missing_value_tracks_true", [])];
}

/** The older form, in which branches and leaves are in one list, and each has a tree and an id within that. */
function readNumbered(n: NodeReader, prefix: string): Forest {
  const [features, ifTrue, ifFalse, missing] = testsOf(n);
  const [trees, ids, modes] = [n.ints("nodes_treeids"), n.ints("nodes_nodeids"), n.strings("nodes_modes")];
  const thresholds = realsOf(n, "nodes_values");
  requireOneLength(features, ifTrue, ifFalse, trees, ids, modes, thresholds);
  const nodes = new Map<number, Map<number, number>>();
  const [roots, inner]: number[][] = [[], []];
  let leafCount = 0;
  for (const [i, tree] of trees.entries()) {
    const node = modes[i] === "LEAF" ? ~leafCount++ : inner.push(i) - 1;
    const own = nodes.get(tree) ?? new Map<number, number>();
    if (own.has(ids[i])) throw damaged(`tree ${tree} has node ${ids[i]} twice`);
    if (own.size === 0) roots.push(node);
    nodes.set(tree, own.set(ids[i], node));
  }
  const find = (tree: number, id: number): number => {
    const node = nodes.get(tree)?.get(id);
    if (node === undefined) throw damaged(`tree ${tree} has no node ${id}`);
    return node;
  };
  const branches = inner.map((i) => ({
    feature: features[i],
    mode: MODES.indexOf(modes[i]),
    threshold: thresholds[i],
    ifTrue: find(trees[i], ifTrue[i]),
    ifFalse: find(trees[i], ifFalse[i]),
    isTrueIfMissing: missing[i] === 1,
  }));
  const [voteTrees, voteIds, targets] = ["treeids", "nodeids", "ids"].map((name) => n.ints(`${prefix}_${name}`));
  const weights = realsOf(n, `${prefix}_weights`);
  requireOneLength(voteTrees, voteIds, targets, weights);
  // Old exporters give branches votes too. Those go to one more leaf, which nothing reaches.
  const leaves = voteTrees.map((tree, i) => ~find(tree, voteIds[i])).map((leaf) => (leaf < 0 ? leafCount : leaf));
  return { roots, branches, leafCount: leafCount + 1, votes: { leaves, targets, weights } };
}

/** The newer form, with a list of branches and one of leaves. A test for a set becomes a chain of tests for its members. */
function readIndexed(n: NodeReader): Forest {
  const [features, trueIds, falseIds, missing] = testsOf(n);
  const [modes, thresholds, weights] = ["nodes_modes", "nodes_splits", "leaf_weights"].map((name) =>
    numbersIn(n, name),
  );
  const [trueLeaves, falseLeaves, targets, roots] = [
    "nodes_trueleafs",
    "nodes_falseleafs",
    "leaf_targetids",
    "tree_roots",
  ].map((name) => n.ints(name));
  const members = n.has("membership_values") ? numbersIn(n, "membership_values") : [];
  requireOneLength(features, trueIds, falseIds, modes, thresholds, trueLeaves, falseLeaves);
  requireOneLength(targets, weights);
  const nodeOf = (id: number, isLeaf = 0): number => {
    if (!(id >= 0 && id < (isLeaf ? targets : modes).length)) throw damaged(`the trees have no node ${id}`);
    return isLeaf ? ~id : id;
  };
  const branches: Branch[] = modes.map((mode, i) => ({
    feature: features[i],
    mode,
    threshold: thresholds[i],
    ifTrue: nodeOf(trueIds[i], trueLeaves[i]),
    ifFalse: nodeOf(falseIds[i], falseLeaves[i]),
    isTrueIfMissing: missing[i] === 1,
  }));
  let member = 0;
  for (const [i, mode] of modes.entries()) {
    if (mode !== MEMBER) continue;
    // A NaN ends each set. As a threshold it equals nothing, which is what an empty set needs.
    branches[i] = { ...branches[i], mode: EQUAL, threshold: members[member] ?? Number.NaN };
    if (!Number.isNaN(branches[i].threshold)) {
      while (!Number.isNaN(members[++member] ?? Number.NaN)) {
        branches[i] = { ...branches[i], threshold: members[member], ifFalse: branches.push(branches[i]) - 1 };
      }
    }
    member++;
  }
  const votes = { leaves: [...targets.keys()], targets, weights };
  return { roots: roots.map((root) => nodeOf(root)), branches, leafCount: targets.length, votes };
}

function aggregate(n: NodeReader, forest: Forest, count: number, how: string): Value {
  if (!AGGREGATES.includes(how)) throw new Unsupported(`aggregate_function ${how}`);
  const rows = rowsOf(n, n.input().dtype === "float64" ? "float64" : "float32");
  if (how !== "AVERAGE") return walk(n, rows, forest, count, how.toLowerCase());
  return n.op("divide", [walk(n, rows, forest, count), forest.roots.length]);
}

function plusBase(n: NodeReader, totals: Value, base: readonly number[], count: number): Value {
  if (base.length === 0) return totals;
  if (base.length !== count) throw damaged(`${base.length} base_values do not fit ${count} scores`);
  return n.op("add", [totals, n.writer.constant(tensor(totals.dtype as "float32", [count], base))]);
}

function classify(n: NodeReader): Value[] {
  const [labels, forest, base] = [listOf(n, "classlabels"), readNumbered(n, "class"), realsOf(n, "base_values")];
  const [classes] = labels.shape;
  if (classes < 2) throw new Unsupported("a single class");
  const scoresOf = (count: number, offsets: readonly number[]): Value =>
    plusBase(n, aggregate(n, forest, count, "SUM"), offsets, count);
  const finish = (scores: Value): Value => transformed(n, n.cast(scores, "float32"), classes);
  if (classes > 2) {
    const scores = scoresOf(classes, base);
    return [bestLabel(n, labels, scores), finish(scores)];
  }

  // Exporters give two classes one score, under the first one's number. Without negative weights it is a probability.
  const { targets, weights } = forest.votes;
  const isProbability = weights.every((weight) => weight >= 0);
  const threshold = isProbability ? 0.5 : 0;
  if (!targets.includes(1)) {
    const score = scoresOf(1, base.slice(0, 1));
    const scores =
      base.length < 2
        ? forBothClasses(n, n.cast(score, "float32"), isProbability)
        : finish(n.op("pad", [score, [0, 0, 0, 1]]));
    return [binaryLabel(n, labels, score, threshold), scores];
  }
  const second = (scores: Value): Value => n.op("gather", [scores, [1]], { axis: 1 });
  if (!targets.includes(0)) {
    if (base.length > 1) throw new Unsupported("two base_values for the votes of the second class");
    const scores = scoresOf(2, []);
    return [binaryLabel(n, labels, second(scores), threshold), finish(scores)];
  }
  // With votes for both, ONNX Runtime gives integer labels as 0 and 1, and with two base values it reads only the first's.
  let scores = scoresOf(2, base.length > 0 ? [base[base.length - 1], 0] : []);
  if (base.length > 1)
    scores = n.op("multiply", [n.op("gather", [scores, [0]], { axis: 1 }), n.cast(floatsOf(n, [-1, 1]), scores.dtype)]);
  return [
    binaryLabel(n, labels.dtype === "string" ? labels : tensor("int64", [2], [0, 1]), second(scores), 0),
    finish(scores),
  ];
}

export const trees: Rows = {
  "ai.onnx.ml.TreeEnsemble"(n) {
    const count = n.int("n_targets");
    const totals = aggregate(n, readIndexed(n), count, AGGREGATES[n.int("aggregate_function", 1)]);
    const transform = n.int("post_transform", 0);
    if (transform === 0) return totals;
    return n.cast(applyTransform(n, n.cast(totals, "float32"), TRANSFORMS[transform] ?? `${transform}`), totals.dtype);
  },
  "ai.onnx.ml.TreeEnsembleClassifier": classify,
  "ai.onnx.ml.TreeEnsembleRegressor"(n) {
    const count = n.int("n_targets");
    const totals = aggregate(n, readNumbered(n, "target"), count, n.string("aggregate_function", "SUM"));
    return transformed(n, n.cast(plusBase(n, totals, realsOf(n, "base_values"), count), "float32"), count);
  },
};
