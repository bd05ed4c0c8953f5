import { tensor } from "@kernlet/tensor-types";
import { loadModel } from "kernlet";
import { describe, expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";

const LIST = { type: "variant" };
const INT = { type: "int32", hasRank: true };
const BOOL = { type: "bool", hasRank: true };
const ROWS = { shape: [1, 2], shapeSignature: [-1, 2] };
const ROW = { shape: [2] };
const int = (value) => ({ type: "int32", data: Int32Array.of(value) });
const ints = (...values) => ({ type: "int32", shape: [values.length], data: Int32Array.from(values) });
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringContaining(message) });
const rows = (...values) => tensor("float32", [values.length / 2, 2], values);

/** A subgraph of a file. `build` gets a function that adds an operator, and then the inputs. A constant is its spec. */
function subgraph(inputs, build) {
  const [tensors, operators] = [[...inputs], []];
  const indexOf = (given) => (typeof given === "number" ? given : tensors.push({ ...given }) - 1);
  const add = (name, reads, writes, options = undefined) => {
    const outputs = [writes].flat().map(indexOf);
    const custom = /[a-z]/.test(name) && `custom:FlexTensorList${name}`;
    operators.push({ name: custom || name, inputs: reads.map(indexOf), outputs, options });
    return Array.isArray(writes) ? outputs : outputs[0];
  };
  return { tensors, operators, inputs: [...inputs.keys()], outputs: [build(add, ...inputs.keys())].flat() };
}

const load = (...subgraphs) => loadModel(buildModel({ subgraphs }));
const results = (model, ...inputs) => Object.values(model.runSync(inputs));

describe("a loop that turns one list into another", () => {
  const CARRIED = [INT, LIST, LIST];
  const main = (itemShape, ITEMS) =>
    subgraph([ROWS], (add, x) => {
      const source = add("FromTensor", [x, ints(2)], LIST);
      const empty = add("Reserve", [itemShape, add("Length", [source], INT)], LIST);
      return add("Stack", [add("WHILE", [int(0), source, empty], CARRIED, [93, 1, 2])[2], ints(2)], ITEMS);
    });
  const goOn = subgraph(CARRIED, (add, i, source) => add("LESS", [i, add("Length", [source], INT)], BOOL));
  const body = (write) =>
    subgraph(CARRIED, (add, i, source, list) => {
      const item = add("GetItem", [source, i, ints(2)], ROW);
      return [add("ADD", [i, int(1)], INT), source, write(add, list, i, item)];
    });

  test.each([
    ["known", ints(2)],
    ["partly known", ints(-1)],
    ["unknown", int(-1)],
  ])("runs at any length, with items whose shape is %s", async (_, itemShape) => {
    const negate = (add, list, i, item) => add("SetItem", [list, i, add("NEG", [item], ROW)], LIST);
    const model = await load(main(itemShape, ROWS), goOn, body(negate));
    for (const values of [[1, 2, 3, 4, 5, 6], [], [7, 8]]) {
      expect(results(model, rows(...values))).toEqual([rows(...values.map((value) => -value))]);
    }
  });

  test("finds the type of a list through a branch, and leaves unwritten items zero", async () => {
    const BRANCH = [LIST, INT, ROW];
    const branch = (add, list, i, item) => add("IF", [add("LESS", [int(0), i], BOOL), list, i, item], LIST, [92, 3, 4]);
    const write = subgraph(BRANCH, (add, list, i, item) =>
      add("SetItem", [list, i, add("CAST", [item], { ...ROW, type: "int32" })], LIST),
    );
    const skip = subgraph(BRANCH, (_, list) => list);
    const model = await load(main(int(-1), { ...ROWS, type: "int32" }), goOn, body(branch), write, skip);
    expect(results(model, rows(1, 2, 3, 4))).toEqual([tensor("int32", [2, 2], [0, 0, 3, 4])]);
  });
});

const reserve = (add) => add("Reserve", [int(-1), int(2)], LIST);

test("items are gathered, and an index outside the list is an error", async () => {
  const model = await load(
    subgraph([ROW, INT], (add, item, i) =>
      add("Gather", [add("SetItem", [reserve(add), i, item], LIST), ints(1, 0, 1), ints(-1)], ROWS),
    ),
  );
  const at = (index) => results(model, Float32Array.of(1, 2), Int32Array.of(index));
  expect(at(1)).toEqual([rows(1, 2, 0, 0, 1, 2)]);
  expect(() => at(2)).toThrow(failure("IndexOutOfRange", "index 2 is outside a list of 2 items"));
});

test("an item that was never written is zeros of the shape that its reader gives", async () => {
  const model = await load(subgraph([INT], (add, i) => add("GetItem", [reserve(add), i, ints(2)], ROW)));
  expect(results(model, Int32Array.of(1))).toEqual([tensor("float32", [2], [0, 0])]);
});

describe("is refused at load:", () => {
  const set = (add, list, item) => add("SetItem", [list, int(0), item], LIST);
  const length = (add, list) => add("Length", [list], INT);

  test.each([
    ["UnsupportedModel", "a tensor list as a model's input or output", (add) => reserve(add)],
    ["UnsupportedModel", '"RANK" on a tensor list', (add) => add("RANK", [reserve(add)], INT)],
    ["UnsupportedModel", "of strings or of lists", (add) => length(add, set(add, reserve(add), reserve(add)))],
    [
      "UnsupportedModel",
      "both float32 and int32",
      (add, x) => length(add, set(add, set(add, reserve(add), x), int(1))),
    ],
    ["UnsupportedModel", "a constant tensor list", (add) => length(add, { ...LIST, data: Uint8Array.of(1) })],
    [
      "UnsupportedOperator",
      "FlexTensorListPushBack",
      (add, x) => length(add, add("PushBack", [reserve(add), x], LIST)),
    ],
    ["InvalidModel", "is not declared as one", (add, x) => length(add, x)],
    ["InvalidModel", "needs 2 inputs", (add) => add("Stack", [reserve(add)], ROWS)],
    ["InvalidShape", "before an item gives it a shape", (add) => add("Stack", [reserve(add), ints(-1)], ROWS)],
    [
      "InvalidShape",
      "like the others of its list",
      (add, x) => length(add, set(add, set(add, reserve(add), x), { shape: [1], data: Float32Array.of(1) })),
    ],
  ])("%s, %s", async (code, message, build) => {
    await expect(load(subgraph([ROW], build))).rejects.toThrow(failure(code, message));
  });
});
