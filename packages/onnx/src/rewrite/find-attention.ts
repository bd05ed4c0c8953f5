import type { Draft, Node, Rule } from "@kernlet/graph";
import { numberIn } from "./number-in.ts";

/** Exporters put no more steps than this between a product and its softmax, or a cache and its attention. */
const MOST_STEPS = 8;
/** What lies between a cache and its attention. */
const MOVES = ["transpose", "reshape", "expand", "insertAxes"];

/** What a value is made from, when it is a product of queries and keys with some changes. */
interface Scores {
  readonly factors: readonly (number | undefined)[];
  readonly changes: readonly string[];
  readonly terms: readonly (number | undefined)[];
  /** The shape that the product is given before the changes. */
  readonly split?: number;
}

function isPlain(node: Node | undefined): node is Node {
  const { transposeA, transposeB, activation } = node?.attributes ?? {};
  return node !== undefined && !transposeA && !transposeB && !activation;
}

/** Takes the scaling off each factor. */
function productOf(draft: Draft, { inputs }: Node): Scores {
  const scalings = inputs.map((input) => [draft.soleWriter(input, "multiply")].find(isPlain));
  return {
    factors: inputs.map((input, i) => scalings[i]?.inputs[0] ?? input),
    changes: ["scaleQueries", "scaleKeys"].filter((_, i) => scalings[i]),
    terms: scalings.flatMap((node) => (node ? [node.inputs[1]] : [])),
  };
}

function scoresIn(draft: Draft, value: number | undefined, steps: number): Scores | undefined {
  const node = draft.soleWriter(value);
  if (!isPlain(node) || steps > MOST_STEPS) return undefined;
  const { operator, inputs } = node;
  const through = (position: number, change: string, from = inputs[position]): Scores | undefined => {
    const scores = scoresIn(draft, from, steps + 1);
    const terms = inputs.toSpliced(position, 1);
    return scores && { ...scores, changes: [...scores.changes, change], terms: [...scores.terms, ...terms] };
  };
  if (operator === "matmul") return productOf(draft, node);
  if (operator === "reshape" && node.attributes.keepsAtZero) {
    const product = draft.soleWriter(inputs[0], "matmul");
    return isPlain(product) ? { ...productOf(draft, product), split: inputs[1] } : undefined;
  }
  const bounded = operator === "multiply" && draft.soleWriter(inputs[0], "tanh");
  if (bounded) return through(0, "cap", bounded.inputs[0]);
  if (operator === "divide") return through(0, operator);
  if (operator === "add" || operator === "multiply") return through(0, operator) ?? through(1, operator);
  return operator === "select" ? (through(1, "keepIf") ?? through(2, "replaceIf")) : undefined;
}

/** The weights behind `where(isNaN(weights), 0, weights)`, if nothing else reads them. */
function guardedWeights(draft: Draft, value: number | undefined): number | undefined {
  const [condition, zero, weights = -1] = draft.soleWriter(value, "select")?.inputs ?? [];
  const isTest = draft.soleWriter(condition, "notEqual")?.inputs.every((input) => input === weights);
  if (!isTest || draft.readers(weights).length !== 2) return undefined;
  return numberIn(draft, zero) === 0 ? weights : undefined;
}

/** Makes one node of two products with a softmax between them. */
export const findAttention: Rule = {
  operators: ["matmul"],
  apply(draft, node) {
    const [weights, values] = node.inputs;
    if (!isPlain(node) || draft.values[node.outputs[0]].dtype !== "float32") return false;
    const guarded = guardedWeights(draft, weights);
    const softmax = guarded === undefined ? draft.soleWriter(weights, "softmax") : draft.writer(guarded, "softmax");
    const joining = draft.soleWriter(softmax?.inputs[0], "reshape");
    const [changed, joined] = joining?.attributes.keepsAtZero ? joining.inputs : (softmax?.inputs ?? []);
    const scores = scoresIn(draft, changed, 0);
    if (!softmax || !scores || (joined === undefined) !== (scores.split === undefined)) return false;
    const options = { ...softmax.attributes, changes: scores.changes, isGuarded: guarded !== undefined };
    draft.label = `${softmax.label} + ${node.label}`;
    draft.node(
      "spelledAttention",
      [scores.split, joined, ...scores.factors, values, ...scores.terms],
      node.outputs,
      options,
    );
    return true;
  },
};

function reachesAttention(draft: Draft, value: number, steps: number): boolean {
  const moves = draft.readers(value).filter(({ operator }) => operator !== "shapeOf" && operator !== "identity");
  if (moves.length !== 1 || steps > MOST_STEPS) return false;
  const [{ operator, outputs }] = moves;
  return (
    operator === "spelledAttention" || (MOVES.includes(operator) && reachesAttention(draft, outputs[0], steps + 1))
  );
}

/** Marks an argument to which new keys or values are joined. */
export const findCaches: Rule = {
  operators: ["concat"],
  apply(draft, { inputs, outputs, attributes }) {
    if (inputs.length !== 2 || draft.writer(inputs[0]) || !reachesAttention(draft, outputs[0], 0)) return false;
    draft.node("appendToCache", inputs, outputs, attributes);
    return true;
  },
};
