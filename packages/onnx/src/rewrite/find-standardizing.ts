import type { Draft, Node, Rule } from "@kernlet/graph";
import { numberIn } from "./number-in.ts";

/** What a value is the mean of, and along which axes. */
function meanIn(draft: Draft, value: number | undefined): { of?: number; axes: number[] } | undefined {
  const node = draft.writer(value, "mean");
  const axes = draft.intsOf(node?.inputs[1]);
  return node?.attributes.keepDims && axes?.length ? { of: node.inputs[0], axes } : undefined;
}

function squaredIn(draft: Draft, value: number | undefined): number | undefined {
  const { operator, inputs: [base, other] = [] } = draft.writer(value) ?? {};
  const isSquare = operator === "power" ? numberIn(draft, other) === 2 : operator === "multiply" && base === other;
  return isSquare ? base : undefined;
}

/** The value whose root a node divides `x` by, in any of the ways to write that. */
function varianceIn(draft: Draft, { operator, inputs }: Node): { x?: number; variance?: number } {
  const rootOf = (value: number | undefined): number | undefined => draft.writer(value, "sqrt")?.inputs[0];
  if (operator === "divide") return { x: inputs[0], variance: rootOf(inputs[1]) };
  const [one, root] = draft.writer(inputs[1], "divide")?.inputs ?? [];
  const divisor = numberIn(draft, one) === 1 ? root : draft.writer(inputs[1], "reciprocal")?.inputs[0];
  return { x: inputs[0], variance: rootOf(divisor) };
}

/** Makes one node of layer or RMS normalisation, as it is written for opsets that lack those. */
export const findStandardizing: Rule = {
  operators: ["divide", "multiply"],
  apply(draft, node) {
    const { x = -1, variance } = varianceIn(draft, node);
    const [squares, small] = draft.writer(variance, "add")?.inputs ?? [];
    const [mean, epsilon] = [meanIn(draft, squares), numberIn(draft, small)];
    if (!mean || epsilon === undefined || squaredIn(draft, mean.of) !== x || draft.values[x].dtype !== "float32")
      return false;
    const [input, middle] = draft.writer(x, "subtract")?.inputs ?? [];
    const first = meanIn(draft, middle);
    const centres = first !== undefined && first.of === input && `${first.axes}` === `${mean.axes}`;
    draft.node("standardizeLayer", [centres ? input : x], node.outputs, { axes: mean.axes, epsilon, centres });
    return true;
  },
};
