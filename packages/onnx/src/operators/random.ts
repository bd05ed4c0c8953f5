import type { Value } from "@kernlet/graph";
import { type DataType, tensor } from "@kernlet/tensor-types";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Row, Rows } from "../reading/node.ts";
import type { Argument } from "../reading/writer.ts";
import { dataTypeOf } from "../tensors/types.ts";
import { roundTo } from "./casts.ts";
import { affine, compare, numberIn } from "./formulas.ts";

/** Samples from a generator of the node's own, which moves on with each run. */
function draw(n: NodeReader, operator: string, args: readonly Argument[], dtype: DataType = "float32"): Value {
  const { writer } = n;
  const bits = n.has("seed") && new Uint32Array(Float32Array.of(n.float("seed")).buffer)[0];
  const handle = writer.generator(bits === false ? undefined : [BigInt(bits), 0n]);
  const generator = n.op("readVariable", [handle], {}, "uint64");
  const [samples, next] = writer.node(operator, [...args, generator], {}, [dtype, "uint64"]);
  writer.node("assignVariable", [handle, next], {}, []);
  return samples;
}

function typeOr(n: NodeReader, fallback: DataType): DataType {
  return n.has("dtype") ? dataTypeOf(n.int("dtype")) : fallback;
}

function inputShape(n: NodeReader): Value {
  return n.op("shapeOf", [n.input()], {}, "int64");
}

function uniform(n: NodeReader, shape: Argument): Value {
  const low = n.float("low", 0);
  return affine(n, draw(n, "randomUniform", [shape]), n.float("high", 1) - low, low);
}

function normal(n: NodeReader, shape: Argument): Value {
  return affine(n, draw(n, "randomNormal", [shape]), n.float("scale", 1), n.float("mean", 0));
}

function ofShape(sample: typeof uniform): Row {
  return (n) => roundTo(n, sample(n, n.ints("shape")), typeOr(n, "float32"));
}

function likeInput(sample: typeof uniform): Row {
  return (n) => roundTo(n, sample(n, inputShape(n)), typeOr(n, n.input().dtype));
}

/** Drops nothing. A node that is told to drop something is refused, or fails in the run that tells it so. */
function dropout(n: NodeReader): Value[] {
  n.ignore("ratio", "seed", "is_test");
  const [x, ratio, training] = [n.input(), n.optional(1), n.optional(2)];
  if (training && numberIn(training) !== 0 && !(ratio && numberIn(ratio) === 0)) {
    if (training.read && (!ratio || ratio.read)) throw new Unsupported("training");
    const drops = ratio ? n.op("logicalAnd", [training, compare(n, "notEqual", ratio, 0)]) : training;
    n.op("failIf", [drops], { message: "dropout for training is not supported" });
  }
  if (!n.wants(1)) return [x];
  const kept = n.writer.constant(tensor((n.version < 10 ? x.dtype : "bool") as "bool", [], [1]));
  return [x, n.op("fill", [inputShape(n), kept], {}, kept.dtype)];
}

export const random: Rows = {
  Bernoulli(n) {
    const odds = n.input();
    const samples = n.cast(draw(n, "randomUniform", [inputShape(n)]), odds.dtype);
    return roundTo(n, compare(n, "less", samples, odds), typeOr(n, odds.dtype));
  },
  Dropout: dropout,
  Multinomial: (n) =>
    draw(n, "multinomial", [n.cast(n.input(), "float32"), [n.int("sample_size", 1)]], typeOr(n, "int32")),
  RandomNormal: ofShape(normal),
  RandomNormalLike: likeInput(normal),
  RandomUniform: ofShape(uniform),
  RandomUniformLike: likeInput(uniform),
};
