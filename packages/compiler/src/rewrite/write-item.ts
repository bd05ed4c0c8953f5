import type { Draft, Node, Rule } from "@kernlet/graph";
import { sameQuantization } from "@kernlet/tensor-types";
import { entriesOf, linearForm } from "./indices.ts";

/** The computed `i` of a vector `[i, rest, rest, ...]` that has `length` entries. */
function leadingIndex(draft: Draft, vector: number | undefined, rest: number, length?: number): number | undefined {
  const [first, ...others] = entriesOf(draft, vector) ?? [];
  const fits = others.length + 1 === length && others.every((entry) => entry === rest);
  return fits && typeof first === "object" ? first.value : undefined;
}

/** The length of a constant that holds only `number`. */
function lengthIfAll(draft: Draft, vector: number | undefined, number: number): number | undefined {
  const numbers = draft.intsOf(vector);
  return numbers?.every((each) => each === number) ? numbers.length : undefined;
}

/** The index `i`, if the slices are `list[:i]` and `list[i + 1:]`. */
function indexBetween(draft: Draft, head: Node, tail: Node): number | undefined {
  const end = leadingIndex(draft, head.inputs[2], -1, lengthIfAll(draft, head.inputs[1], 0));
  const start = leadingIndex(draft, tail.inputs[1], 0, lengthIfAll(draft, tail.inputs[2], -1));
  if (end === undefined || start === undefined || head.inputs[0] !== tail.inputs[0]) return undefined;
  const [before, after] = [linearForm(draft, end), linearForm(draft, start)];
  return before.base === after.base && after.offset === before.offset + 1 ? end : undefined;
}

/** Whether a value's first axis has size 1 in every run. A computed value's declared shape does not prove that. */
function isOneRow(draft: Draft, value: number): boolean {
  const { read, shape } = draft.values[value];
  const node = draft.writer(value);
  if (!node) return read !== undefined && shape[0] === 1;
  if (node.operator === "stack") return node.inputs.length === 1 && !node.attributes.axis;
  if (node.operator === "expandDims") return `${draft.intsOf(node.inputs[1])}` === "0";
  return node.operator === "reshape" && entriesOf(draft, node.inputs[1])?.[0] === 1;
}

/**
 * Turns `concat(list[:i], [item], list[i + 1:])`, which is how TensorFlow's converter writes an item of a list, into
 * `setItem`. The slices have a new shape for each `i`, so the loop around them would be compiled at every step.
 */
export const writeItem: Rule = {
  operators: ["concat"],
  apply(draft, { inputs, outputs, attributes }) {
    if (inputs.length !== 3 || outputs.length !== 1 || attributes.axis || attributes.activation) return false;
    const [head, row, tail] = [draft.writer(inputs[0], "slice"), inputs[1], draft.writer(inputs[2], "slice")];
    const index = head && tail && indexBetween(draft, head, tail);
    const list = head?.inputs[0];
    if (index === undefined || list === undefined || row === undefined || !isOneRow(draft, row)) return false;
    // A concatenation rescales its parts, and `setItem` only moves numbers.
    const { dtype, quantization } = draft.values[outputs[0]];
    const isAlike = (value = -1): boolean => sameQuantization(draft.values[value].quantization, quantization);
    if (dtype === "string" || quantization?.axis !== undefined || ![list, ...inputs].every(isAlike)) return false;
    const item = draft.op("squeeze", [row], { axes: [0] }, { dtype, quantization, shape: [] });
    draft.node("setItem", [list, index, item], outputs);
    return true;
  },
};
