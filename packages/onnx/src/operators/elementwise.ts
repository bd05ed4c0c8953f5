import type { Row, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";

function test(operator: string): Row {
  return (n) => n.op(operator, n.inputs(), {}, "bool");
}

export const elementwise: Rows = {
  Abs: "abs",
  Add: "add",
  And: "logicalAnd",
  Cast: (n) => n.cast(n.input(), workingType(dataTypeOf(n.int("to")))),
  Cos: "cos",
  Div: "divide",
  Equal: test("equal"),
  Exp: "exp",
  Greater: test("greater"),
  GreaterOrEqual: test("greaterEqual"),
  LeakyRelu: (n) => n.op("leakyRelu", [n.input()], { alpha: n.float("alpha", 0.01) }),
  Less: test("less"),
  LessOrEqual: test("lessEqual"),
  Log: "log",
  Mul: "multiply",
  Neg: "negate",
  Not: "logicalNot",
  Or: "logicalOr",
  Pow: "pow",
  PRelu: "prelu",
  Relu: "relu",
  Sigmoid: "sigmoid",
  Sin: "sin",
  Sqrt: "sqrt",
  Sub: "subtract",
  Tanh: "tanh",
  Where: (n) => n.op("select", n.inputs(), {}, n.input(1).dtype),
};
