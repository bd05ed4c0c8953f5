import type { Attributes, Value } from "@kernlet/graph";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Row, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";
import { affine, choose, compare } from "./formulas.ts";

/** Before version 13, these take the input as a matrix whose columns start at `axis`. */
function alongAxis(operator: string): Row {
  return (n) => {
    const flattens = n.version < 13;
    return n.op(operator, [n.input()], { axis: n.int("axis", flattens ? 1 : -1), flattens });
  };
}

/**
 * The result, and if the node's second or third output is wanted, the means and the reciprocals of the deviations.
 * Statistics are never taken in less than float32.
 */
function layerNormalize(n: NodeReader, x: Value, scale: Value, bias: Value | undefined, options: Attributes): Value[] {
  const [gain, offset] = [n.cast(scale, x.dtype), bias && n.cast(bias, x.dtype)];
  if (x.dtype !== "float32" || n.wants(1) || n.wants(2)) {
    return n.writer.node("layerNormalize", [x, gain, offset], options, [x.dtype, x.dtype, x.dtype]);
  }
  const { axis = -1, ...rest } = options;
  const result = n.op("standardizeLayer", [x, gain, offset], { ...rest, axes: [axis], flattens: true });
  return [result, result, result];
}

function standardLayer(n: NodeReader, centres: boolean): Value[] {
  const [x, scale] = [n.input(0), n.input(1)];
  const options = { axis: n.int("axis", -1), epsilon: n.float("epsilon", 1e-5), centres };
  const [result, mean, factor] = layerNormalize(n, x, scale, centres ? n.optional(2) : undefined, options);
  const stashed = workingType(dataTypeOf(n.int("stash_type", 1)));
  const statistics = (centres ? [mean, factor] : [factor]).slice(0, n.outputs.length - 1);
  return [n.cast(result, scale.dtype), ...statistics.map((value) => n.cast(value, stashed))];
}

function sumOf(n: NodeReader, terms: readonly (Value | undefined)[]): Value {
  return terms.filter((term) => term !== undefined).reduce((sum, term) => n.op("add", [sum, term]));
}

function skipLayer(n: NodeReader, centres: boolean): Value[] {
  // The bias comes first, so that it joins the product that has made the input.
  const sum = sumOf(n, [n.input(0), n.optional(centres ? 4 : 3), n.input(1)]);
  const options = { epsilon: n.float("epsilon", 1e-12), centres };
  return [...layerNormalize(n, sum, n.input(2), centres ? n.optional(3) : undefined, options), sum];
}

function embedLayer(n: NodeReader): Value[] {
  n.ignore("mask_index_type");
  const [words, segments, mask] = [n.input(0), n.optional(1), n.optional(7)];
  const lookUp = (table: number, ids: Value): Value => n.op("gather", [n.input(table), ids]);
  const sizeOf = (axis: number): Value => n.op("gather", [n.op("shapeOf", [words], {}, "int64"), [axis]]);
  const positions = n.optional(8) ?? n.op("range", [0, sizeOf(1), 1]);
  const sum = sumOf(n, [lookUp(2, words), lookUp(3, positions), segments && lookUp(4, segments)]);
  const [result] = layerNormalize(n, sum, n.input(5), n.input(6), { epsilon: n.float("epsilon", 1e-12) });
  const isToken = mask ? n.cast(compare(n, "equal", mask, 1), "int32") : n.op("zerosLike", [words]);
  return [result, n.op("sum", [isToken, [1]]), sum];
}

function meanVariance(n: NodeReader): Value {
  // The withdrawn operator of this name had flags in place of axes.
  const isOld = n.version < 9;
  const axes = isOld && n.flag("across_channels") ? [] : n.ints("axes", [0, 2, 3]);
  const mean = (x: Value): Value => n.op("mean", [x, axes], { keepDims: true, allIfEmpty: true });
  const centred = n.op("subtract", [n.input(), mean(n.input())]);
  if (isOld && !n.flag("normalize_variance", true)) return centred;
  const deviation = n.op("sqrt", [mean(n.op("square", [centred]))]);
  return n.op("divide", [centred, affine(n, deviation, 1, n.float("epsilon", 1e-9))]);
}

export const normalization: Rows = {
  GroupNormalization(n) {
    n.ignore("stash_type");
    return n.op("groupNormalize", n.inputs(), { groups: n.int("num_groups"), epsilon: n.float("epsilon", 1e-5) });
  },
  Hardmax: alongAxis("hardmax"),
  InstanceNormalization: (n) => n.op("groupNormalize", n.inputs(), { epsilon: n.float("epsilon", 1e-5) }),
  LayerNormalization: (n) => standardLayer(n, true),
  LogSoftmax: alongAxis("logSoftmax"),
  LpNormalization(n) {
    const [x, p] = [n.input(), n.int("p", 2)];
    if (p !== 1 && p !== 2) throw new Unsupported(`p ${p}`);
    const sums = n.op("sum", [n.op(p === 1 ? "abs" : "square", [x]), [n.int("axis", -1)]], { keepDims: true });
    const norms = p === 1 ? sums : n.op("sqrt", [sums]);
    return n.op("divide", [x, choose(n, compare(n, "notEqual", norms, 0), norms, Infinity)]);
  },
  LRN(n) {
    const size = n.int("size");
    const [alpha, beta, bias] = [n.float("alpha", 1e-4) / size, n.float("beta", 0.75), n.float("bias", 1)];
    return n.op("normalizeAcrossChannels", [n.input()], { size, alpha, beta, bias });
  },
  MeanVarianceNormalization: meanVariance,
  RMSNormalization: (n) => standardLayer(n, false),
  SimplifiedLayerNormalization: (n) => standardLayer(n, false),
  Softmax: alongAxis("softmax"),

  "com.microsoft.EmbedLayerNormalization": embedLayer,
  "com.microsoft.SkipLayerNormalization": (n) => skipLayer(n, true),
  "com.microsoft.SkipSimplifiedLayerNormalization": (n) => skipLayer(n, false),
};
