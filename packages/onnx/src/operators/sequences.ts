import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { asScalar, asSequence, asTensor, bundleOf, integer, pack, takeAlong, unpack } from "../flow/lists.ts";
import { repeat } from "../flow/repeat.ts";
import { type Bundle, type Item, isTensor, numbersIn, type Sequence } from "../reading/items.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";

function sequenceAt(n: NodeReader, position = 0): Sequence {
  const found = asSequence(n.item(position));
  n.writer.spend(found.sequence.length);
  return found;
}

function sequenceOf(tensors: readonly Value[], holds = tensors[0].dtype, head?: Bundle): Sequence {
  if (tensors.some(({ dtype }) => dtype !== holds)) throw damaged(`a sequence of ${holds} gets another type`);
  return { holds, head, sequence: tensors };
}

function lengthOf(n: NodeReader, { head, sequence }: Sequence): Value {
  return head ? n.op("add", [head.length(), sequence.length]) : integer(n.writer, sequence.length);
}

/**
 * Where a constant position lies among the tensors that are known at load, if that can be told.
 * @param spare 1 if the place after the last tensor counts too.
 */
function placeOf({ head, sequence: { length } }: Sequence, position: Value, spare = 0): number | undefined {
  const numbers = numbersIn(position);
  if (numbers?.length !== 1) return undefined;
  const [given] = numbers;
  if (head) return given < 0 && given >= -length ? given + length : undefined;
  if (given < -length || given >= length + spare) throw damaged(`a sequence of ${length} has no position ${given}`);
  return given < 0 ? given + length : given;
}

/** One of some tensors, which may differ in shape, by a search that halves them with each branch. */
function choose(n: NodeReader, tensors: readonly Value[], index: Value, from = 0): Value {
  if (tensors.length === 1) return tensors[0];
  const half = tensors.length >> 1;
  return n.writer.branch(
    n.op("less", [index, from + half], {}, "bool"),
    () => [choose(n, tensors.slice(0, half), index, from)],
    () => [choose(n, tensors.slice(half), index, from + half)],
  )[0];
}

function itemOf(n: NodeReader, list: Sequence, position: Value): Value {
  const [w, { head, sequence }, place] = [n.writer, list, placeOf(list, position)];
  if (place !== undefined) return sequence[place];
  const index = n.cast(asScalar(w, position), "int64");
  if (head && sequence.length === 0) return head.at(index);
  if (head || sequence.length === 0) return takeAlong(w, pack(w, list), index);
  // Picking from all the places checks the index, and counts it from the start.
  const places = w.constant(tensor("int64", [sequence.length], [...sequence.keys()]));
  return choose(n, sequence, takeAlong(w, places, index));
}

/** Removes a tensor, or inserts one, at a position that must be known at load. */
function splice(n: NodeReader, position: Value | undefined, ...added: Value[]): Sequence {
  const list = sequenceAt(n);
  const { holds, head, sequence } = list;
  const removed = 1 - added.length;
  const place = position ? placeOf(list, position, added.length) : sequence.length - removed;
  if (place === undefined || place < 0) throw new Unsupported("a position that is not known at load");
  return sequenceOf(sequence.toSpliced(place, removed, ...added), holds, head);
}

/** The parts of a tensor, which are cut only when they are asked for. */
function partsOf(n: NodeReader, input: Value, given: Value | undefined, axis: number, dropsAxis: boolean): Bundle {
  const w = n.writer;
  const sizes = given ?? integer(w, 1);
  const isSingly = sizes.shape.length === 0 && `${numbersIn(sizes)}` === "1";
  const length = (): Value => n.op("countParts", [input, sizes], { axis }, "int64");
  const at = (index: Value): Value =>
    // A loop's counter changes no shape if it picks slices, so that the loop is compiled once.
    isSingly && !index.read
      ? takeAlong(w, input, dropsAxis ? index : n.op("reshape", [index, [1]]), axis)
      : n.op("takePart", [input, sizes, index], { axis, dropsAxis });
  const stacked = (): Value =>
    asTensor(repeat(w, { limit: length(), first: [], round: (index) => ({ results: [at(index)] }) })[0]);
  return { length, at, pack: (along) => (along === axis && !dropsAxis ? input : bundleOf(w, stacked).pack(along)) };
}

function splitToSequence(n: NodeReader): Sequence {
  const [input, sizes, axis] = [n.input(), n.optional(1), n.int("axis", 0)];
  // Against the specification, ONNX Runtime heeds this beside a scalar size, and PyTorch's unbind relies on that.
  const dropsAxis = !n.flag("keepdims", true);
  const known = sizes?.shape.length === 1 && numbersIn(sizes);
  if (!known) return sequenceOf([], input.dtype, partsOf(n, input, sizes, axis, dropsAxis));
  if (known.some((size) => size < 0)) throw damaged(`the sizes [${known}] must not be negative`);
  const types = known.map(() => input.dtype);
  n.writer.spend(known.length);
  return sequenceOf(known.length > 0 ? n.writer.node("split", [input, [axis], sizes], {}, types) : [], input.dtype);
}

function mapSequences(n: NodeReader): Sequence[] {
  const [w, body, first] = [n.writer, n.graph("body"), sequenceAt(n)];
  const inputs = n.items().map((item, i) => (item && isTensor(item) ? item : sequenceAt(n, i)));
  const apply = (index: Value): Item[] =>
    n.inline(
      body,
      inputs.map((input) => (isTensor(input) ? input : itemOf(n, input, index))),
    );
  const lists = inputs.filter((input): input is Sequence => !isTensor(input));
  if (first.sequence.length === 0 || lists.some(({ head }) => head)) {
    const limit = lists.map((list) => lengthOf(n, list)).reduce((a, b) => n.op("maximum", [a, b]));
    const stacked = repeat(w, { limit, first: [], round: (index) => ({ results: apply(index) }) });
    return stacked.map((list) => unpack(w, asTensor(list)));
  }
  if (lists.some(({ sequence }) => sequence.length !== first.sequence.length)) throw damaged("the lengths differ");
  w.spend(first.sequence.length * (inputs.length + body.outputs.length));
  const rounds = first.sequence.map((_, index) => apply(integer(w, index)).map(asTensor));
  return body.outputs.map((_, i) => sequenceOf(rounds.map((results) => results[i])));
}

/** What an optional holds. Since version 18, a plain tensor or sequence stands for itself. */
function contentOf(n: NodeReader): Value | Sequence | undefined {
  const item = n.item(0);
  return item && "optional" in item ? item.optional : item;
}

export const sequences: Rows = {
  ConcatFromSequence(n) {
    const [list, axis] = [sequenceAt(n), n.int("axis")];
    if (!list.head && list.sequence.length === 0) throw damaged("the sequence is empty");
    if (!n.flag("new_axis")) return pack(n.writer, list, axis);
    return list.head
      ? n.op("joinItems", [pack(n.writer, list)], { axis, stacks: true })
      : n.op("stack", list.sequence, { axis });
  },
  Optional(n) {
    n.ignore("type");
    return { optional: contentOf(n) };
  },
  OptionalGetElement(n) {
    const content = contentOf(n);
    if (!content) throw damaged("the optional is empty");
    return content;
  },
  OptionalHasElement: (n) => n.writer.constant(tensor("bool", [], [contentOf(n) !== undefined])),
  SequenceAt: (n) => itemOf(n, sequenceAt(n), n.input(1)),
  SequenceConstruct: (n) => sequenceOf(n.inputs()),
  SequenceEmpty: (n) => sequenceOf([], workingType(dataTypeOf(n.int("dtype", 1)))),
  SequenceErase: (n) => splice(n, n.optional(1)),
  SequenceInsert: (n) => splice(n, n.optional(2), n.input(1)),
  SequenceLength: (n) => lengthOf(n, sequenceAt(n)),
  SequenceMap: mapSequences,
  SplitToSequence: splitToSequence,
};
