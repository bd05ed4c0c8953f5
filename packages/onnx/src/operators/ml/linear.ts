import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../../errors.ts";
import type { NodeReader, Rows } from "../../reading/node.ts";
import { floatsOf, listOf, matrixOf, rowsOf } from "./lists.ts";
import { bestLabel, binaryLabel, forBothClasses, transformed, transformOf } from "./scores.ts";

/** The product of each row with each of some rows of weights. */
function dot(n: NodeReader, rows: Value, weights: Value): Value {
  return n.op(rows.dtype === "float32" ? "matmul" : "plainMatmul", [rows, weights], { transposeB: true });
}

function linear(n: NodeReader, count: number, offsets: readonly number[]): Value {
  const sums = dot(n, rowsOf(n), matrixOf(n, "coefficients", count));
  if (offsets.length > 0 && offsets.length !== count)
    throw damaged(`${offsets.length} offsets do not fit ${count} scores`);
  return offsets.length > 0 ? n.op("add", [sums, floatsOf(n, offsets)]) : sums;
}

/** It expands the square, so float32 would lose the distance between points that are far from 0. */
function squaredDistances(n: NodeReader, vectors: Value): Value {
  const [x, y] = [rowsOf(n), vectors].map((points) => n.cast(points, "float64"));
  const [xx, yy] = [x, y].map((points, i) => n.op("sum", [n.op("square", [points]), [1]], { keepDims: i === 0 }));
  return n.cast(n.op("subtract", [n.op("add", [xx, yy]), n.op("multiply", [dot(n, x, y), 2])]), "float32");
}

/** The kernel function of each row with each support vector. */
function similarities(n: NodeReader, count: number): Value {
  const [kind, [gamma = 0, offset = 0, degree = 0]] = [
    n.string("kernel_type", "LINEAR"),
    n.floats("kernel_params", []),
  ];
  const vectors = matrixOf(n, "support_vectors", count);
  if (kind === "RBF") return n.op("exp", [n.op("multiply", [squaredDistances(n, vectors), -gamma])]);
  const products = dot(n, rowsOf(n), vectors);
  if (kind === "LINEAR") return products;
  const scaled = n.op("add", [n.op("multiply", [products, gamma]), offset]);
  if (kind !== "POLY" && kind !== "SIGMOID") throw new Unsupported(`kernel_type ${kind}`);
  return kind === "POLY" ? n.op("pow", [scaled, degree]) : n.op("tanh", [scaled]);
}

/** The pairs of classes in the file's order, each with its lesser class first. */
function pairsOf(classes: number): number[][] {
  return [...Array(classes).keys()].flatMap((i, _, all) => all.slice(i + 1).map((j) => [i, j]));
}

/** The score of each pair of classes. A class's vectors have a coefficient for each other class. */
function pairScores(n: NodeReader, sizes: readonly number[], rho: readonly number[]): Value {
  const others = sizes.length - 1;
  const count = sizes.reduce((sum, size) => sum + size);
  const [kernels, coefficients] = [similarities(n, count), matrixOf(n, "coefficients", others)].map((whole) =>
    n.writer.node(
      "split",
      [whole, [1], sizes],
      {},
      sizes.map(() => "float32"),
    ),
  );
  const sums = n.op(
    "concat",
    kernels.map((own, i) => dot(n, own, coefficients[i])),
    { axis: 1 },
  );
  const pairs = pairsOf(sizes.length);
  const places = [pairs.map(([i, j]) => i * others + j - 1), pairs.map(([i, j]) => j * others + i)];
  return n.op("add", [
    n.op(
      "add",
      places.map((at) => n.op("gather", [sums, at], { axis: 1 })),
    ),
    floatsOf(n, rho),
  ]);
}

/** From the chance that the first class of each pair wins, the chance that class `i` beats `j` at `[row, i, j]`. */
function tournament(n: NodeReader, wins: Value, classes: number): Value {
  const pairs = pairsOf(classes);
  const places = new Int32Array(classes ** 2).fill(2 * pairs.length);
  for (const [pair, [i, j]] of pairs.entries()) {
    places[i * classes + j] = pair;
    places[j * classes + i] = pairs.length + pair;
  }
  const both = n.op("pad", [n.op("concat", [wins, n.op("subtract", [1, wins])], { axis: 1 }), [0, 0, 0, 1]]);
  return n.op("gather", [both, n.writer.constant(tensor("int32", [classes, classes], places))], { axis: 1 });
}

function classifyBySupport(n: NodeReader): Value[] {
  const [labels, sizes, rho] = [listOf(n, "classlabels"), n.ints("vectors_per_class", []), n.floats("rho")];
  const [slopes, offsets] = [n.floats("prob_a", []), n.floats("prob_b", [])];
  const [classes] = labels.shape;
  if (sizes.length < 2) throw new Unsupported("no support vectors of two classes");
  const pairs = (classes * (classes - 1)) / 2;
  if (sizes.length !== classes || rho.length !== pairs || sizes.some((size) => size < 0)) {
    throw damaged(`vectors_per_class or rho does not fit ${classes} classes`);
  }
  const scores = pairScores(n, sizes, rho);
  const wins = n.cast(n.op("greater", [scores, 0], {}, "bool"), "float32");
  const label = bestLabel(n, labels, n.op("sum", [tournament(n, wins, classes), [2]]));
  if (slopes.length === 0) {
    return [label, classes > 2 ? transformed(n, scores, pairs) : forBothClasses(n, scores, transformOf(n) !== "NONE")];
  }
  const logits = n.op("add", [n.op("multiply", [scores, floatsOf(n, slopes, [pairs])]), floatsOf(n, offsets, [pairs])]);
  const chances = n.op("clip", [n.op("sigmoid", [n.op("negate", [logits])])], { min: 1e-7, max: 1 - 1e-7 });
  return [label, transformed(n, n.op("couplePairs", [tournament(n, chances, classes)]), classes)];
}

export const linearModels: Rows = {
  "ai.onnx.ml.LinearClassifier"(n) {
    n.ignore("multi_class");
    const [labels, intercepts] = [listOf(n, "classlabels"), n.floats("intercepts", [])];
    const [classes] = labels.shape;
    const count = intercepts.length || classes;
    const scores = linear(n, count, intercepts);
    if (count === 1 && classes === 2) return [binaryLabel(n, labels, scores, 0), forBothClasses(n, scores, true)];
    if (count !== classes || count < 2) throw new Unsupported(`${count} scores for ${classes} classes`);
    return [bestLabel(n, labels, scores), transformed(n, scores, count)];
  },
  "ai.onnx.ml.LinearRegressor"(n) {
    const count = n.int("targets", 1);
    return transformed(n, linear(n, count, n.floats("intercepts", [])), count);
  },
  "ai.onnx.ml.SVMClassifier": classifyBySupport,
  "ai.onnx.ml.SVMRegressor"(n) {
    n.ignore("kernel_type", "kernel_params", "support_vectors");
    if (transformOf(n) !== "NONE") throw new Unsupported(`post_transform ${transformOf(n)}`);
    const count = n.int("n_supports", 0);
    const sums = dot(n, count > 0 ? similarities(n, count) : rowsOf(n), matrixOf(n, "coefficients", 1));
    const score = n.op("add", [sums, n.floats("rho")[0] ?? 0]);
    if (!n.flag("one_class")) return score;
    return n.op(
      "select",
      [n.op("greater", [score, 0], {}, "bool"), floatsOf(n, [1]), floatsOf(n, [-1])],
      {},
      "float32",
    );
  },
};
