// Sequences as tensors, for where their length is not known when the model is read.
import type { Value } from "@kernlet/graph";
import { type DataType, tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { type Bundle, type Item, isTensor, type Sequence } from "../reading/items.ts";
import type { GraphWriter } from "../reading/writer.ts";

export function integer(w: GraphWriter, value: number): Value {
  return w.constant(tensor("int64", [], [value]));
}

export function asScalar(w: GraphWriter, value: Value): Value {
  return value.read && value.shape.length === 0 ? value : w.op("reshape", [value, []]);
}

export function takeAlong(w: GraphWriter, input: Value, index: Value, axis = 0): Value {
  return w.op("gather", [input, index], { axis, fromEnd: true });
}

export function lengthAlong(w: GraphWriter, input: Value, axis = 0): Value {
  return takeAlong(w, w.op("shapeOf", [input], {}, "int64"), integer(w, axis));
}

export function emptyList(w: GraphWriter, dtype: DataType): Value {
  return w.constant(tensor(dtype as "float32", [0, 0], []));
}

/** The tensors that are stacked in `list`, or that lie in it end to end along an axis. */
export function bundleOf(w: GraphWriter, list: () => Value, joinedAlong?: number): Bundle {
  const stacked = (): Value => {
    if (joinedAlong !== undefined) throw new Unsupported("a sequence that is read while it is being joined");
    return list();
  };
  return {
    joinedAlong,
    length: () => lengthAlong(w, stacked()),
    at: (index) => takeAlong(w, stacked(), index),
    pack: (axis) =>
      axis === joinedAlong ? list() : axis === undefined ? stacked() : w.op("joinItems", [stacked()], { axis }),
  };
}

/** The sequence of the tensors that `pack` has made `list` of. */
export function unpack(w: GraphWriter, list: Value, axis?: number): Sequence {
  return { holds: list.dtype, head: bundleOf(w, () => list, axis), sequence: [] };
}

/** All tensors of a sequence, end to end along `axis`, or else stacked along a new first axis. */
export function pack(w: GraphWriter, { holds, head, sequence }: Sequence, axis?: number): Value {
  if (head) return sequence.reduce((list, item) => w.op("appendItem", [list, item], { axis }), head.pack(axis));
  return sequence.length > 0 ? w.op(axis === undefined ? "stack" : "concat", sequence, { axis }) : emptyList(w, holds);
}

/** An item as the tensors that go into or out of a subgraph. */
export interface Flat {
  /** Equal for two items only if their tensors mean the same. */
  readonly form: string;
  readonly values: readonly Value[];
  /** The item of this form that other tensors make. */
  rebuild(values: readonly Value[]): Item;
}

export function flatten(w: GraphWriter, item: Item): Flat {
  if (isTensor(item)) return { form: "a tensor", values: [item], rebuild: ([value]) => value };
  if ("optional" in item) {
    if (!item.optional) return { form: "nothing", values: [], rebuild: () => item };
    const { form, values, rebuild } = flatten(w, item.optional);
    return { form: `optionally ${form}`, values, rebuild: (own) => ({ optional: rebuild(own) as Value | Sequence }) };
  }
  const { holds, head, sequence } = item;
  w.spend(sequence.length);
  if (!head)
    return { form: `${sequence.length} tensors`, values: sequence, rebuild: (own) => ({ holds, sequence: own }) };
  const axis = head.joinedAlong;
  return {
    form: axis === undefined ? "any number of tensors" : `tensors joined along axis ${axis}`,
    values: [pack(w, item, axis)],
    rebuild: ([list]) => unpack(w, list, axis),
  };
}

export function requireSameForm(a: Flat, b: Flat): void {
  if (a.form !== b.form) throw new Unsupported(`a value that is either ${a.form} or ${b.form}`);
}

export function asTensor(item: Item | undefined): Value {
  if (!item || !isTensor(item)) throw damaged("a tensor is expected");
  return item;
}

export function asSequence(item: Item | undefined): Sequence {
  if (!item || !("sequence" in item)) throw damaged("a sequence is expected");
  return item;
}
