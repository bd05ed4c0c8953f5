import type { Value } from "@kernlet/graph";
import { damaged } from "../errors.ts";
import { asScalar, asTensor, type Flat, flatten, lengthAlong, requireSameForm, takeAlong } from "../flow/lists.ts";
import { repeat } from "../flow/repeat.ts";
import { GRAPH } from "../format/fields.ts";
import type { FileGraph } from "../format/structure.ts";
import { type Item, isTensor, numbersIn } from "../reading/items.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { readDeclared } from "../tensors/types.ts";

function branch(n: NodeReader): Item[] {
  const graphs = [n.graph("then_branch"), n.graph("else_branch")];
  const known = numbersIn(n.input());
  if (known?.length === 1) return n.inline(graphs[known[0] ? 0 : 1]);
  const sides: Flat[][] = [];
  const [ifTrue, ifFalse] = graphs.map((graph) => (): Value[] => {
    const side = n.inline(graph).map((item) => flatten(n.writer, item));
    if (sides[0]?.length === side.length) for (const [i, own] of side.entries()) requireSameForm(sides[0][i], own);
    sides.push(side);
    return side.flatMap(({ values }) => values);
  });
  const results = n.writer.branch(n.input(), ifTrue, ifFalse).values();
  if (sides[0].length !== sides[1].length) throw damaged("the branches differ in their number of outputs");
  return sides[0].map(({ values, rebuild }) => rebuild(values.map(() => results.next().value as Value)));
}

function loop(n: NodeReader): Item[] {
  const [w, body, first] = [n.writer, n.graph("body"), n.items(2)];
  if (first.includes(undefined)) throw damaged("a value to carry is left out");
  const [limit, starts] = [n.optional(0), n.optional(1)].map((value) => value && asScalar(w, value));
  const [inputs, outputs] = [GRAPH.inputs, GRAPH.outputs].map((field) => body.message?.messages(field) ?? []);
  const results = repeat(w, {
    limit,
    starts,
    first: first as Item[],
    joinAxes: first.map((item, i) => (item && "sequence" in item ? n.joinAxisOf(i) : undefined)),
    round(index, items, flag) {
      // ONNX Runtime gives these two one axis, if the body declares any.
      const [counter, condition] = [index, flag].map((value, i) =>
        inputs[i] && readDeclared(inputs[i]).shape?.length ? n.op("reshape", [value, [1]]) : value,
      );
      const [answer, ...results] = n.inline(body, [counter, condition, ...items]);
      const hasNoSay = answer === condition || `${numbersIn(asTensor(answer))}` === "1";
      return { proceeds: hasNoSay ? undefined : asScalar(w, asTensor(answer)), results };
    },
  });
  return results.map((result, i) => {
    // After no round, only the file can tell the shape of what would have been stacked.
    const shape = i >= first.length && isTensor(result) && readDeclared(outputs[i + 1]).shape;
    return shape ? n.op("stackList", [result, shape.map((size) => Math.max(size, 0))]) : result;
  });
}

/** Which way a scan goes over each of its inputs, and along which axis. */
interface Course {
  readonly axes: readonly number[];
  readonly reversed: readonly number[];
  /** How far it goes, if not to the end. */
  readonly length?: Value;
}

/** Runs a body over some inputs' slices. Gives the last states, and then its other results, stacked. */
function scanOver(
  n: NodeReader,
  body: FileGraph,
  inputs: readonly Value[],
  { axes, reversed, length }: Course,
): Value[] {
  const [w, count] = [n.writer, n.int("num_scan_inputs")];
  if (count < 1 || count > inputs.length) throw damaged(`${count} of ${inputs.length} inputs cannot be scanned`);
  const scanned = inputs.slice(-count);
  // Going by the longest input makes a shorter one an error.
  const room = scanned.map((input, i) => lengthAlong(w, input, axes[i])).reduce((a, b) => n.op("maximum", [a, b]));
  const limit = length ?? room;
  const round = (index: Value, states: readonly Item[]): { results: Item[] } => {
    const mirrored = (): Value => n.op("subtract", [n.op("subtract", [limit, 1]), index]);
    const slices = scanned.map((input, i) => takeAlong(w, input, reversed[i] ? mirrored() : index, axes[i]));
    return { results: n.inline(body, [...states, ...slices]) };
  };
  return repeat(w, { limit, room, first: inputs.slice(0, -count), round }).map(asTensor);
}

/** Before version 9, every tensor has a batch axis in front, and each sequence may have a length of its own. */
function scanBatches(n: NodeReader): Item[] {
  const [w, body, lengths, inputs] = [n.writer, n.graph("body"), n.optional(0), n.inputs(1)];
  const round = (batch: Value): { results: Item[] } => {
    const course = { axes: [], reversed: n.ints("directions", []), length: lengths && takeAlong(w, lengths, batch) };
    const own = inputs.map((input) => takeAlong(w, input, batch));
    return { results: scanOver(n, body, own, course) };
  };
  return repeat(w, { limit: lengthAlong(w, inputs[0]), first: [], round });
}

function scan(n: NodeReader): Item[] {
  if (n.version < 9) return scanBatches(n);
  const [[axes, reversed], [outputAxes, prepends]] = ["input", "output"].map((side) =>
    ["axes", "directions"].map((name) => n.ints(`scan_${side}_${name}`, [])),
  );
  const results = scanOver(n, n.graph("body"), n.inputs(), { axes, reversed });
  const stacked = results.splice(n.inputs().length - n.int("num_scan_inputs")).map((list, i) => {
    const ordered = prepends[i] ? n.op("reverse", [list, [0]]) : list;
    return outputAxes[i] ? n.op("joinItems", [ordered], { axis: outputAxes[i], stacks: true }) : ordered;
  });
  return [...results, ...stacked];
}

export const control: Rows = {
  Identity: (n) => n.item(0) ?? n.input(),
  If: branch,
  Loop: loop,
  Scan: scan,
};
