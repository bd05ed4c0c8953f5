import type { Value } from "@kernlet/graph";
import type { NodeReader, Rows } from "../reading/node.ts";

function scaled(n: NodeReader, value: Value, factor: number): Value {
  return factor === 1 ? value : n.op("multiply", [value, factor]);
}

export function gemm(n: NodeReader): Value {
  const [bias, beta] = [n.optional(2), n.float("beta", 1)];
  const options = { transposeA: n.flag("transA"), transposeB: n.flag("transB") };
  const product = scaled(n, n.op("matmul", [n.input(0), n.input(1)], options), n.float("alpha", 1));
  return bias && beta !== 0 ? n.op("add", [product, scaled(n, bias, beta)]) : product;
}

export const matrices: Rows = {
  Gemm: gemm,
  MatMul: "matmul",
};
