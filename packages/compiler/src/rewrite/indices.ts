import type { Draft, Node } from "@kernlet/graph";

/** An element of a list of coordinates or sizes: a known number, or the value that holds it at run time. */
export type Entry = number | { readonly value: number };

/** How far back a rule follows an index. Converters take two or three nodes. */
const MOST_STEPS = 6;
/** A coordinate for each axis, and some new axes. */
const MOST_PARTS = 32;
const RESHAPES: readonly unknown[] = ["reshape", "expandDims", "squeeze", "identity"];
const ARITHMETIC: readonly unknown[] = ["add", "subtract", "multiply", "floorMod", "minimum", "maximum", "cast"];

function isIndex(draft: Draft, value: number | undefined): value is number {
  const declared = draft.values[value ?? -1];
  return (declared?.dtype === "int32" || declared?.dtype === "int64") && !declared.quantization;
}

function isReshape({ operator, inputs }: Node): boolean {
  return RESHAPES.includes(operator) || (operator === "stack" && inputs.length === 1);
}

/**
 * The entries of an integer vector. It takes each computed part for one element, which holds if the count of entries
 * is the length that the vector must have: the caller checks that.
 */
export function entriesOf(draft: Draft, vector: number | undefined): Entry[] | undefined {
  if (!isIndex(draft, vector)) return undefined;
  const join = draft.writer(vector, "concat") ?? draft.writer(vector, "stack");
  const isJoin = join && !join.attributes.axis && !join.attributes.activation && join.inputs.length <= MOST_PARTS;
  const parts = isJoin ? join.inputs : [vector];
  if (!parts.every((part) => isIndex(draft, part))) return undefined;
  const entries = parts.flatMap((value): Entry[] => draft.intsOf(value) ?? [{ value }]);
  // The parts of a stack have one shape, but two of a concatenation could share their elements in any way.
  const isAmbiguous = join?.operator === "concat" && entries.filter((entry) => typeof entry !== "number").length > 1;
  return isAmbiguous ? undefined : entries;
}

/** An index of one element as the value that it is made from, plus a number. */
export function linearForm(draft: Draft, index: number): { base: number; offset: number } {
  let [base, offset] = [index, 0];
  for (let step = 0; step < MOST_STEPS; step++) {
    const node = draft.writer(base);
    if (!node || node.attributes.activation) break;
    const terms =
      node.operator === "add" && node.inputs.length === 2 ? node.inputs.map((term) => draft.intsOf(term)) : [];
    const known = terms.findIndex((numbers) => numbers?.length === 1);
    const source = node.inputs[known === 0 ? 1 : 0];
    if ((known < 0 && !isReshape(node)) || !isIndex(draft, source)) break;
    [base, offset] = [source, offset + (terms[known]?.[0] ?? 0)];
  }
  return { base, offset };
}

/** Whether an index follows the data of an input, as a loop's counter does. One made from shapes is known in time. */
export function followsInput(draft: Draft, index: number | undefined, steps: number = MOST_STEPS): boolean {
  const node = draft.writer(index);
  if (!node) return index !== undefined && !draft.values[index].read;
  const isPlain = steps > 0 && (isReshape(node) || ARITHMETIC.includes(node.operator));
  return isPlain && node.inputs.slice(0, 2).some((input) => followsInput(draft, input, steps - 1));
}
