import type { Value } from "@kernlet/graph";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { activate } from "./convolution.ts";

function scaled(n: NodeReader, value: Value, factor: number): Value {
  if (!value.dtype.startsWith("float") && !Number.isInteger(factor)) throw new Unsupported(`integers times ${factor}`);
  return factor === 1 ? value : n.op("multiply", [value, factor]);
}

/** The product of vectors, matrices or stacks of those, in any type. */
export function product(n: NodeReader, a: Value, b: Value, transposes = {}): Value {
  if (a.dtype !== "float32") return n.op("plainMatmul", [a, b], transposes);
  return n.op("matmul", [a, b], { ...transposes, takesVectors: true });
}

function scaledProduct(n: NodeReader): Value {
  const transposes = { transposeA: n.flag("transA"), transposeB: n.flag("transB") };
  return scaled(n, product(n, n.input(0), n.input(1), transposes), n.float("alpha", 1));
}

function gemm(n: NodeReader): Value {
  n.ignore("broadcast");
  const [sums, bias, beta] = [scaledProduct(n), n.optional(2), n.float("beta", 1)];
  return bias && beta !== 0 ? n.op("add", [sums, scaled(n, bias, beta)]) : sums;
}

function fusedMatmul(n: NodeReader): Value {
  for (const name of ["transBatchA", "transBatchB"]) if (n.flag(name)) throw new Unsupported(name);
  return scaledProduct(n);
}

export const matrices: Rows = {
  Det: "determinant",
  Einsum: (n) => n.op("einsum", n.inputs(), { equation: n.string("equation") }),
  Gemm: gemm,
  MatMul: (n) => product(n, n.input(0), n.input(1)),
  Trilu: (n) => n.op("triangle", [n.input(), n.optional(1)], { lower: !n.flag("upper", true) }),
  "com.microsoft.FusedGemm"(n) {
    const given = ["activation_alpha", "activation_beta"].filter((name) => n.has(name));
    return activate(
      n,
      gemm(n),
      given.map((name) => n.float(name)),
    );
  },
  "com.microsoft.FusedMatMul": fusedMatmul,
  "com.microsoft.TransposeMatMul": fusedMatmul,
};
