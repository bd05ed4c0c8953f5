// Operators that take integers with their scales. Each is written as its float form between a dequantization and a
// quantization, and the rules in `rewrite/` then treat both forms of a quantized model alike.
import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";
import type { NodeReader, Row, Rows } from "../reading/node.ts";
import { floatsOf } from "../rewrite/quantized.ts";
import { convolutionOptions } from "./convolution.ts";
import { product } from "./matrices.ts";
import { poolOptions } from "./pooling.ts";

/** The real numbers of the input at `position`, which its scale and zero point follow. */
function real(n: NodeReader, position: number, axis = 0): Value {
  const args = [n.input(position), n.input(position + 1), n.optional(position + 2)];
  return n.op("dequantizeLinear", args, { axis }, "float32");
}

/** A result in the scale at `position` and the zero point after it. Without one, it has the type of the input `like`. */
function stored(n: NodeReader, result: Value, position: number, like = 0): Value {
  const zeroPoint = n.optional(position + 1);
  return n.op("quantizeLinear", [result, n.input(position), zeroPoint], {}, (zeroPoint ?? n.input(like)).dtype);
}

/** An int32 bias, whose scale is that of the sums. */
function realBias(n: NodeReader, position: number): Value | undefined {
  const bias = n.optional(position);
  return bias && n.op("dequantizeLinear", [bias, scaleOfSums(n)], { axis: -1 }, "float32");
}

/** Constants are multiplied at once, since a rule cannot see through a node. */
function scaleOfSums(n: NodeReader): Value {
  const [input, weights] = [n.input(1), n.input(4)];
  const [factors, scales] = [input, weights].map((value) => floatsOf(value));
  if (factors?.length !== 1 || !scales) return n.op("multiply", [input, weights]);
  return n.writer.constant(
    tensor(
      "float32",
      [scales.length],
      scales.map((scale) => scale * factors[0]),
    ),
  );
}

function unary(apply: (n: NodeReader, x: Value) => Value): Row {
  return (n) => stored(n, apply(n, real(n, 0)), 3);
}

function binary(operator: string): Row {
  return (n) => stored(n, n.op(operator, [real(n, 0), real(n, 3)]), 6);
}

function layout(n: NodeReader): { channelsFirst: boolean } {
  return { channelsFirst: !n.flag("channels_last") };
}

export const quantizedOperators: Rows = {
  QLinearConv: (n) =>
    stored(n, n.op("convolution", [real(n, 0, 1), real(n, 3), realBias(n, 8)], convolutionOptions(n)), 6),
  QLinearMatMul: (n) => stored(n, product(n, real(n, 0, -2), real(n, 3, -1)), 6),
  "com.microsoft.QGemm"(n) {
    const [transposeA, transposeB, alpha] = [n.flag("transA"), n.flag("transB"), n.float("alpha", 1)];
    const sums = product(n, real(n, 0), real(n, 3, transposeB ? 0 : 1), { transposeA, transposeB });
    const bias = n.optional(6);
    const biased = bias ? n.op("add", [sums, n.op("multiply", [n.cast(bias, "float32"), scaleOfSums(n)])]) : sums;
    const result = alpha === 1 ? biased : n.op("multiply", [biased, alpha]);
    return n.optional(7) ? stored(n, result, 7) : result;
  },
  "com.microsoft.QLinearAdd": binary("add"),
  "com.microsoft.QLinearAveragePool": unary((n, x) =>
    n.op("averagePool", [x], { ...poolOptions(n), ...layout(n), countsPadding: n.flag("count_include_pad") }),
  ),
  "com.microsoft.QLinearConcat"(n) {
    const count = n.inputs(2).length / 3;
    if (!Number.isInteger(count)) throw damaged("each part needs a scale and a zero point");
    const parts = Array.from({ length: count }, (_, part) => real(n, 2 + 3 * part));
    return stored(n, n.op("concat", parts, { axis: n.int("axis") }), 0, 2);
  },
  "com.microsoft.QLinearGlobalAveragePool": unary((n, x) => n.op("averagePool", [x], layout(n))),
  "com.microsoft.QLinearLeakyRelu": unary((n, x) => n.op("leakyRelu", [x], { alpha: n.float("alpha", 0.01) })),
  "com.microsoft.QLinearMul": binary("multiply"),
  "com.microsoft.QLinearSigmoid": unary((n, x) => n.op("sigmoid", [x])),
  "com.microsoft.QLinearSoftmax": unary((n, x) =>
    n.op("softmax", [x], { axis: n.int("axis", -1), flattens: n.int("opset") < 13 }),
  ),
  "com.microsoft.QLinearWhere": (n) =>
    stored(n, n.op("select", [n.input(), real(n, 1), real(n, 4)], {}, "float32"), 7, 1),
};
