import { quote } from "@kernlet/tensor-types";
import { viewed } from "../layout/copy.ts";
import { permute } from "../layout/permute.ts";
import { invalidArgument, requireSameType, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { plus, type Size } from "../sizes/arithmetic.ts";
import { broadcast, countOf, showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf } from "../trace/views.ts";
import { multiply } from "./arithmetic.ts";
import { plainMatmul } from "./linear-algebra.ts";
import { matmul } from "./matrices.ts";
import { sum } from "./reduction.ts";

/** A letter, or for an axis under an ellipsis, how many of those follow it. */
type Label = string | number;

/** A tensor with another label for each axis. */
interface Term {
  readonly values: Operand;
  readonly labels: readonly Label[];
}

const TERM = /^[a-z]*(\.\.\.[a-z]*)?$/i;

function labelsOf(text: string, hidden: number): Label[] {
  const [head, tail] = text.split("...");
  const under = Array.from({ length: hidden }, (_, at) => hidden - 1 - at);
  return tail === undefined ? [...head] : [...head, ...under, ...tail];
}

/** The labels of each input's axes, and of the result's. */
function parse(equation: string, inputs: readonly Operand[]): [inputs: Label[][], result: Label[]] {
  const fault = (): Error =>
    invalidArgument(
      `the equation ${quote(equation)} does not fit ${inputs.map(({ shape }) => showShape(shape)).join(", ")}`,
    );
  const [left, right, ...more] = equation.replaceAll(" ", "").split("->");
  const texts = left.split(",");
  if (more.length > 0 || texts.length !== inputs.length || ![...texts, right ?? ""].every((text) => TERM.test(text)))
    throw fault();
  const hidden = texts.map((text, i) => inputs[i].shape.length - text.replace("...", "").length);
  if (hidden.some((count, i) => count < 0 || (count > 0 && !texts[i].includes(".")))) throw fault();
  const single = [...new Set(left)].filter(
    (letter) => /\w/.test(letter) && left.indexOf(letter) === left.lastIndexOf(letter),
  );
  const labels = texts.map((text, i) => labelsOf(text, hidden[i]));
  const result = labelsOf(
    right ?? `...${single.sort().join("")}`,
    hidden.reduce((a, b) => Math.max(a, b)),
  );
  const isGiven = (label: Label): boolean => labels.some((own) => own.includes(label));
  if (new Set(result).size < result.length || !result.every(isGiven)) throw fault();
  return [labels, result];
}

/** Takes the diagonal of axes that share a label, and drops those of size 1, which then need no broadcasting. */
function termOf(trace: Trace, input: Operand, given: readonly Label[]): Term {
  const from = stridedOf(input);
  const strides = new Map<Label, Size>();
  for (const [axis, label] of given.entries()) {
    if ((input.shape[axis] === 1) !== (input.shape[given.indexOf(label)] === 1)) {
      throw invalidArgument(`the axes ${label} of ${showShape(input.shape)} have no diagonal`);
    }
    if (input.shape[axis] !== 1) strides.set(label, plus(strides.get(label) ?? 0, from.strides[axis]));
  }
  const labels = [...strides.keys()];
  const shape = labels.map((label) => input.shape[given.indexOf(label)]);
  const isDiagonal = new Set(given).size < given.length;
  const values = isDiagonal
    ? viewed(trace, { ...from, shape, strides: [...strides.values()] }, input)
    : reshaped(input, shape);
  return { values, labels };
}

/** Sums over all axes but the `kept` ones. */
function summed(trace: Trace, { values, labels }: Term, kept: readonly Label[]): Term {
  const axes = [...labels.keys()].filter((axis) => !kept.includes(labels[axis]));
  return {
    values: axes.length > 0 ? sum.on(trace, values, axes)[0] : values,
    labels: labels.filter((label) => kept.includes(label)),
  };
}

/**
 * Sums products over the axes that an equation such as `"bij,bjk->bik"` leaves out of its result, as in NumPy.
 * The inputs are multiplied from left to right.
 */
export const einsum = defineOpenOperator(
  "einsum",
  ["...inputs"],
  (trace, [inputs], { equation }: { readonly equation: string }) => {
    requireSameType(inputs);
    requireType("each input", inputs[0], "float32", "float64", "integer");
    const [labels, result] = parse(String(equation), inputs);
    const sizes = new Map<Label, Size>();
    const lastUse = new Map<Label, number>();
    for (const [i, own] of labels.entries()) {
      for (const [axis, label] of own.entries()) {
        sizes.set(label, broadcast([sizes.get(label) ?? 1], [inputs[i].shape[axis]])[0]);
        lastUse.set(label, i);
      }
    }
    const shapeOf = (group: readonly Label[]): Size[] => group.map((label) => sizes.get(label) ?? 1);
    const neededAfter = (i: number): Label[] => [
      ...result,
      ...[...lastUse].flatMap(([label, last]) => (last > i ? [label] : [])),
    ];
    const arranged = ({ values, labels }: Term, order: readonly Label[], shape: readonly Size[]): Operand =>
      reshaped(
        permute(
          trace,
          values,
          order.map((label) => labels.indexOf(label)).filter((axis) => axis >= 0),
        ),
        shape,
      );

    const contract = (left: Term, right: Term, i: number): Term => {
      const kept = neededAfter(i);
      const [a, b] = [summed(trace, left, [...kept, ...right.labels]), summed(trace, right, [...kept, ...left.labels])];
      const shared = a.labels.filter((label) => b.labels.includes(label));
      const [stack, depth] = [true, false].map((isKept) => shared.filter((label) => kept.includes(label) === isKept));
      const [rows, columns] = [a, b].map((term) => term.labels.filter((label) => !shared.includes(label)));
      const matrices = (term: Term, ...sides: Label[][]): Operand =>
        arranged(
          term,
          [...stack, ...sides.flat()],
          [...shapeOf(stack), ...sides.map((side) => countOf(shapeOf(side)))],
        );
      const operator = depth.length === 0 ? multiply : a.values.dtype === "float32" ? matmul : plainMatmul;
      const [product] = operator.on(trace, matrices(a, rows, depth), matrices(b, depth, columns));
      const order = [...stack, ...rows, ...columns];
      return { values: reshaped(product, shapeOf(order)), labels: order };
    };
    const product = inputs.map((input, i) => termOf(trace, input, labels[i])).reduce(contract);
    return arranged(summed(trace, product, result), result, shapeOf(result));
  },
  { options: ["equation"] },
);
