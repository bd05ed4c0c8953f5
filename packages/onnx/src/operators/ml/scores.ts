// From a model's raw scores, `[rows, columns]`, to its outputs. The specification leaves most of this open, and
// exporters write what ONNX Runtime makes of it, so that is the meaning here.
import type { Value } from "@kernlet/graph";
import type { Tensor } from "@kernlet/tensor-types";
import { Unsupported } from "../../errors.ts";
import type { NodeReader } from "../../reading/node.ts";
import { floatsOf } from "./lists.ts";

/** In the order of their numbers. */
export const TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"];

/** The constant of Winitzki's approximation to the inverse error function. */
const WINITZKI = 0.147;

function probit(n: NodeReader, p: Value): Value {
  const x = n.op("subtract", [n.op("multiply", [p, 2]), 1]);
  const log = n.op("log", [n.op("multiply", [n.op("subtract", [1, x]), n.op("add", [1, x])])]);
  const middle = n.op("add", [n.op("multiply", [log, 0.5]), 2 / (Math.PI * WINITZKI)]);
  const root = n.op("sqrt", [n.op("subtract", [n.op("square", [middle]), n.op("divide", [log, WINITZKI])])]);
  const size = n.op("sqrt", [n.op("multiply", [n.op("subtract", [root, middle]), 2])]);
  return n.op("multiply", [size, n.op("sign", [x])]);
}

/** A softmax in which a score of 0 stays 0. */
function softmaxOfNonzero(n: NodeReader, scores: Value): Value {
  const counts = n.op("greater", [n.op("abs", [scores]), 1e-7], {}, "bool");
  return n.op("softmax", [n.op("select", [counts, scores, floatsOf(n, [-Infinity])], {}, "float32")]);
}

export function transformOf(n: NodeReader): string {
  return n.string("post_transform", "NONE");
}

export function applyTransform(n: NodeReader, scores: Value, transform: string): Value {
  if (!TRANSFORMS.includes(transform)) throw new Unsupported(`post_transform ${transform}`);
  if (transform === "NONE") return scores;
  if (transform === "PROBIT") return probit(n, scores);
  if (transform === "SOFTMAX_ZERO") return softmaxOfNonzero(n, scores);
  return n.op(transform === "SOFTMAX" ? "softmax" : "sigmoid", [scores]);
}

/** The scores after the node's transform. A single column is changed only by PROBIT. */
export function transformed(n: NodeReader, scores: Value, columns: number): Value {
  const transform = transformOf(n);
  return columns === 1 && /^(SOFTMAX|LOGISTIC)/.test(transform) ? scores : applyTransform(n, scores, transform);
}

/** Scores for two classes from that of the second, which may be a probability already. */
export function forBothClasses(n: NodeReader, score: Value, isProbability: boolean): Value {
  const transform = transformOf(n);
  if (transform === "PROBIT" || !TRANSFORMS.includes(transform))
    throw new Unsupported(`${transform} of a single score`);
  const isLogit = transform === "LOGISTIC";
  const both = n.op("concat", [n.op("subtract", [Number(isProbability && !isLogit), score]), score], { axis: 1 });
  return isLogit ? n.op("sigmoid", [both]) : both;
}

/** The label of each row's first greatest score. */
export function bestLabel(n: NodeReader, labels: Tensor, scores: Value): Value {
  return n.op("gather", [n.writer.constant(labels), n.op("argMax", [scores], {}, "int32")]);
}

/** The second of two labels where a single score is above a threshold, and else the first. */
export function binaryLabel(n: NodeReader, labels: Tensor, score: Value, threshold: number): Value {
  const isSecond = n.op("greater", [n.op("reshape", [score, [-1]]), threshold], {}, "bool");
  return n.op("gather", [n.writer.constant(labels), n.cast(isSecond, "int32")]);
}
