import type { Value } from "@kernlet/graph";
import type { NodeReader, Rows } from "../reading/node.ts";
import { choose, compare } from "./formulas.ts";

/** The loss for the node's labels and weights, from the logarithms of the classes' probabilities. */
function loss(n: NodeReader, logs: Value): Value {
  const [given, table] = [n.cast(n.input(1), "int64"), n.optional(2)];
  const ignored = n.has("ignore_index") && n.writer.constant(n.int64s("ignore_index", "int"));
  const counts = ignored ? compare(n, "notEqual", given, ignored) : compare(n, "equal", given, given);
  const labels = choose(n, counts, given, 0);
  const weights = table ? choose(n, counts, n.op("gather", [table, labels]), 0) : n.cast(counts, logs.dtype);
  const losses = n.op("multiply", [
    choose(n, counts, n.op("negate", [n.op("pickClasses", [logs, labels])]), 0),
    weights,
  ]);
  const reductions = {
    none: () => losses,
    sum: () => n.op("sum", [losses]),
    mean: () => n.op("divide", [n.op("sum", [losses]), n.op("sum", [weights])]),
  };
  return n.choice("reduction", reductions, "mean")();
}

export const losses: Rows = {
  NegativeLogLikelihoodLoss: (n) => loss(n, n.input()),
  SoftmaxCrossEntropyLoss(n) {
    const logs = n.op("logSoftmax", [n.input()], { axis: 1 });
    return [loss(n, logs), logs];
  },
};
