import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import type { NodeReader, Rows } from "../reading/node.ts";
import { affine, choose, compare, inFloats, isFloat, numberIn } from "./formulas.ts";

function clip(n: NodeReader): Value {
  const x = n.input();
  if (n.version < 11) return n.op("clip", [x], { min: n.float("min", -Infinity), max: n.float("max", Infinity) });
  const [low, high] = [n.optional(1), n.optional(2)];
  const [min, max] = [low ? numberIn(low) : -Infinity, high ? numberIn(high) : Infinity];
  if (isFloat(x) && min !== undefined && max !== undefined) return n.op("clip", [x], { min, max });
  // The limit comes first, so that a NaN in the input stays.
  const limit = (operator: string, bound: Value | undefined, value: Value): Value =>
    bound ? n.op(operator, [n.op("reshape", [bound, []]), value]) : value;
  return limit("minimum", high, limit("maximum", low, x));
}

function elu(n: NodeReader, x: Value, alpha: number): Value {
  const plain = n.op("elu", [x]);
  return alpha === 1 ? plain : n.op("leakyRelu", [plain], { alpha });
}

function gelu(n: NodeReader, x: Value, approximate: boolean): Value {
  if (x.dtype !== "float64") return n.op("gelu", [x], { approximate });
  const curve = approximate
    ? n.op("tanh", [affine(n, n.op("add", [x, affine(n, n.op("power", [x, 3]), 0.044715)]), Math.sqrt(2 / Math.PI))])
    : n.op("erf", [affine(n, x, Math.SQRT1_2)]);
  return n.op("multiply", [x, affine(n, curve, 0.5, 0.5)]);
}

function standardGelu(n: NodeReader): Value {
  return gelu(n, n.input(), n.choice("approximate", { none: false, tanh: true }, "none"));
}

function swish(n: NodeReader, alpha = 1): Value {
  return n.op("multiply", [n.input(), n.op("sigmoid", [affine(n, n.input(), n.float("alpha", alpha))])]);
}

function biased(n: NodeReader): Value {
  return n.optional(1) ? n.op("add", [n.input(0), n.input(1)]) : n.input();
}

/** `alpha * operator(beta * x)`. */
function stretched(n: NodeReader, operator: string): Value {
  return affine(n, n.op(operator, [affine(n, n.input(), n.float("beta"))]), n.float("alpha"));
}

export const activations: Rows = {
  Celu(n) {
    const alpha = n.float("alpha", 1);
    const [x, curve] = [n.input(), affine(n, n.op("expm1", [affine(n, n.input(), 1 / alpha)]), alpha)];
    return choose(n, compare(n, "greater", x, 0), x, curve);
  },
  Clip: clip,
  Elu: (n) => elu(n, n.input(), n.float("alpha", 1)),
  GeGLU: (n) => n.op("multiply", [standardGelu(n), n.input(1)]),
  Gelu: standardGelu,
  HardSigmoid: (n) =>
    n.op("clip", [affine(n, n.input(), n.float("alpha", 0.2), n.float("beta", 0.5))], { min: 0, max: 1 }),
  HardSwish: "hardSwish",
  LeakyRelu: (n) => n.op("leakyRelu", [n.input()], { alpha: n.float("alpha", 0.01) }),
  Mish: (n) => n.op("multiply", [n.input(), n.op("tanh", [n.op("softplus", [n.input()])])]),
  PRelu(n) {
    const x = n.input();
    // Before version 7, there is a slope for each channel.
    const slope = n.version < 7 ? n.op("alignAt", [n.input(1), x], { axis: 1 }) : n.input(1);
    if (isFloat(x)) return n.op("prelu", [x, slope]);
    return choose(n, compare(n, "less", x, 0), n.op("multiply", [x, slope]), x);
  },
  Relu: (n) => (isFloat(n.input()) ? n.op("relu", [n.input()]) : n.op("maximum", [n.input(), 0])),
  Selu(n) {
    const [alpha, gamma] = n.version < 6 ? [1.6732, 1.0507] : [1.6732631921768188, 1.0507010221481323];
    return affine(n, elu(n, n.input(), n.float("alpha", alpha)), n.float("gamma", gamma));
  },
  Shrink: (n) =>
    inFloats(n, n.input(), (x) => {
      const [bias, limit] = [n.float("bias", 0), n.float("lambd", 0.5)];
      const upper = choose(n, compare(n, "greater", x, limit), affine(n, x, 1, -bias), 0);
      return choose(n, compare(n, "less", x, -limit), affine(n, x, 1, bias), upper);
    }),
  Sigmoid: "sigmoid",
  Softplus: "softplus",
  Softsign: (n) => n.op("divide", [n.input(), affine(n, n.op("abs", [n.input()]), 1, 1)]),
  SwiGLU: (n) => n.op("multiply", [swish(n), n.input(1)]),
  Swish: (n) => swish(n),
  Tanh: "tanh",
  ThresholdedRelu: (n) => choose(n, compare(n, "greater", n.input(), n.float("alpha", 1)), n.input(), 0),

  // The standard has withdrawn these.
  Affine: (n) => affine(n, n.input(), n.float("alpha", 1), n.float("beta", 0)),
  ImageScaler(n) {
    const [scaled, bias] = [affine(n, n.input(), n.float("scale", 1)), n.floats("bias", [0])];
    return n.op("add", [scaled, n.cast(n.writer.constant(tensor("float32", [bias.length, 1, 1], bias)), scaled.dtype)]);
  },
  ParametricSoftplus: (n) => stretched(n, "softplus"),
  Scale: (n) => affine(n, n.input(), n.float("scale", 1)),
  ScaledTanh: (n) => stretched(n, "tanh"),

  "com.microsoft.BiasGelu": (n) => gelu(n, biased(n), false),
  "com.microsoft.FastGelu": (n) => gelu(n, biased(n), true),
  "com.microsoft.Gelu": (n) => gelu(n, n.input(), false),
  "com.microsoft.QuickGelu": (n) => swish(n, 1.702),
};
