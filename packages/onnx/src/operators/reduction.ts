import type { Row, Rows } from "../reading/node.ts";

function reduce(operator: string, since = 18): Row {
  return (n) => n.op(operator, [n.input(), n.movedInts("axes", 1, since)], { keepDims: n.flag("keepdims", true) });
}

export const reduction: Rows = {
  ReduceMax: reduce("reduceMax"),
  ReduceMean: reduce("mean"),
  ReduceSum: reduce("sum", 13),
};
