import type { Draft, Rule } from "@kernlet/graph";
import { type Entry, entriesOf, followsInput } from "./indices.ts";

// A slice needs its bounds to compile, so one at a loop's counter is compiled at every step. A gather does not.

const INTEGERS = { dtype: "int32", shape: [] } as const;

/** The entries that are computed, with their positions, if all of them follow an input. */
function movingEntries(draft: Draft, entries: readonly Entry[]): { at: number; index: number }[] {
  const moving = entries.flatMap((entry, at) => (typeof entry === "number" ? [] : { at, index: entry.value }));
  return moving.every(({ index }) => followsInput(draft, index)) ? moving : [];
}

/** The entries as a constant, with 0 for each computed one. No axis is long enough to tell int64 bounds from these. */
function knownEntries(draft: Draft, entries: readonly Entry[]): number {
  const narrow = (entry: number): number => Math.min(Math.max(entry, -(2 ** 31)), 2 ** 31 - 1);
  return draft.ints(entries.map((entry) => (typeof entry === "number" ? narrow(entry) : 0)));
}

/** Cuts an axis down to the one position at `index`. */
function pick(draft: Draft, input: number, axis: number, index: number): number {
  // It has no quantization, as scales along the axis would no longer fit, and the slice after it only moves numbers.
  const type = { dtype: draft.values[input].dtype, shape: [] };
  return draft.op("gather", [input, draft.op("reshape", [index, draft.ints([1])])], { axis }, type);
}

/** An index along an axis that counts from the end if it is negative, as one that does not. */
function fromStart(draft: Draft, input: number, axis: number, index: number): number {
  const bounds = [draft.ints([axis]), draft.ints([axis + 1])];
  const size = draft.op("stridedSlice", [draft.op("shapeOf", [input], {}, INTEGERS), ...bounds], { shrinkMask: 1 });
  const isNegative = draft.op("less", [index, draft.ints(0)], {}, { dtype: "bool", shape: [] });
  return draft.op("select", [isNegative, draft.op("add", [index, size]), index], {}, INTEGERS);
}

/** Turns a `slice` of size 1 at a computed position into a gather. */
export const readItem: Rule = {
  operators: ["slice"],
  apply(draft, { inputs, outputs }) {
    const [begin, sizes] = [entriesOf(draft, inputs[1]), draft.intsOf(inputs[2])];
    if (inputs[0] === undefined || !begin || begin.length !== sizes?.length) return false;
    const moving = movingEntries(draft, begin);
    if (moving.length === 0 || moving.some(({ at }) => sizes[at] !== 1)) return false;
    const picked = moving.reduce((input, { at, index }) => pick(draft, input, at, index), inputs[0]);
    draft.node("slice", [picked, knownEntries(draft, begin), inputs[2]], outputs);
    return true;
  },
};

/** Turns `input[:, i]` with a computed `i`, as a `stridedSlice` that drops the axis, into a gather. */
export const readStridedItem: Rule = {
  operators: ["stridedSlice"],
  apply(draft, { inputs, outputs, attributes }) {
    const [begin, end] = [entriesOf(draft, inputs[1]), entriesOf(draft, inputs[2])];
    const length = draft.intsOf(inputs[3])?.length;
    if (inputs[0] === undefined || !begin || !end || begin.length !== length || end.length !== length) return false;
    const has = (mask: string, at: number): boolean => at < 32 && ((Number(attributes[mask]) >> at) & 1) === 1;
    const isDropped = (at: number): boolean =>
      has("shrinkMask", at) && !has("beginMask", at) && !has("ellipsisMask", at);
    const moving = movingEntries(draft, begin);
    const fits = moving.every(({ at, index }) => isDropped(at) && draft.values[index].dtype === "int32");
    // The end of a dropped axis is not read.
    const hasKnownEnds = end.every((entry, at) => typeof entry === "number" || isDropped(at));
    if (moving.length === 0 || !fits || !hasKnownEnds || attributes.newAxisMask) return false;
    const picked = moving.reduce((input, { at, index }) => {
      const axis = begin.some((_, before) => before < at && has("ellipsisMask", before)) ? at - length : at;
      return pick(draft, input, axis, fromStart(draft, input, axis, index));
    }, inputs[0]);
    draft.node(
      "stridedSlice",
      [picked, knownEntries(draft, begin), knownEntries(draft, end), inputs[3]],
      outputs,
      attributes,
    );
    return true;
  },
};
