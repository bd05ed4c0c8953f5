import type { Value } from "@kernlet/graph";
import type { NodeReader, Row, Rows } from "../reading/node.ts";
import { choose, compare, inFloats } from "./formulas.ts";

/** Applies a reducing operator along the node's axes. */
type Reduce = (operator: string, x: Value, keepDims?: boolean) => Value;

/** @param since The version from which the axes are an input. */
function reducing(compute: (reduce: Reduce, x: Value, n: NodeReader) => Value, since = 18): Row {
  return (n) => {
    const allIfEmpty = !n.flag("noop_with_empty_axes");
    const [axes = [], keeps] = [n.movedInts("axes", 1, since), n.flag("keepdims", true)];
    return compute(
      (operator, x, keepDims = keeps) => n.op(operator, [x, axes], { keepDims, allIfEmpty }),
      n.input(),
      n,
    );
  };
}

function logSumExp(reduce: Reduce, x: Value, n: NodeReader): Value {
  const largest = reduce("reduceMax", x, true);
  // Taking an infinity from itself would give NaN.
  const shift = choose(n, compare(n, "less", n.op("abs", [largest]), Infinity), largest, 0);
  const sums = reduce("sum", n.op("exp", [n.op("subtract", [x, shift])]));
  return n.op("add", [n.op("log", [sums]), reduce("sum", shift)]);
}

function search(operator: string): Row {
  return (n) => {
    const options = { keepDims: n.flag("keepdims", true), last: n.flag("select_last_index") };
    return n.op(operator, [n.input(), [n.int("axis", 0)]], options, "int64");
  };
}

function running(operator: string): Row {
  return (n) =>
    n.op(operator, [n.input(0), n.input(1)], { exclusive: n.flag("exclusive"), reverse: n.flag("reverse") });
}

export const reduction: Rows = {
  ArgMax: search("argMax"),
  ArgMin: search("argMin"),
  CumProd: running("cumulativeProduct"),
  CumSum: running("cumulativeSum"),
  LogCumSumExp: (n) => n.op("cumulativeLogSumExp", [n.input(), [n.int("axis", 0)]]),
  ReduceL1: reducing((reduce, x, n) => reduce("sum", n.op("abs", [x]))),
  ReduceL2: reducing((reduce, x, n) => inFloats(n, x, (real) => n.op("sqrt", [reduce("sum", n.op("square", [real]))]))),
  ReduceLogSum: reducing((reduce, x, n) => inFloats(n, x, (real) => n.op("log", [reduce("sum", real)]))),
  ReduceLogSumExp: reducing((reduce, x, n) => inFloats(n, x, (real) => logSumExp(reduce, real, n))),
  ReduceMax: reducing((reduce, x) => reduce(x.dtype === "bool" ? "reduceAny" : "reduceMax", x)),
  ReduceMean: reducing((reduce, x) => reduce("mean", x)),
  ReduceMin: reducing((reduce, x) => reduce(x.dtype === "bool" ? "reduceAll" : "reduceMin", x)),
  ReduceProd: reducing((reduce, x) => reduce("product", x)),
  ReduceSum: reducing((reduce, x) => reduce("sum", x), 13),
  ReduceSumSquare: reducing((reduce, x, n) => reduce("sum", n.op("square", [x]))),
};
