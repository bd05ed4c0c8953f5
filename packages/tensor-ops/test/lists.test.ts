import { portableWasmTarget } from "@kernlet/kerngen";
import { describe, expect, test } from "vitest";
import { identity, newOperand, Trace, writesOf } from "../src/authoring.ts";
import { reserveList, setItem, stackList, tensor } from "../src/index.ts";
import { expectCode, expectTensor, floats, pattern } from "./helpers.ts";

const index = (value) => tensor("int32", [], [value]);

describe("reserveList", () => {
  test("gives zeros where the shape of an item is known", () => {
    expectTensor(reserveList(2, [1, 2]), [2, 1, 2], [0, 0, 0, 0]);
    expectTensor(reserveList(2, []), [2], [0, 0]);
  });

  test("leaves the items unshaped where it is not", () => {
    expect(reserveList(3)).toMatchObject({ dtype: "float32", shape: [3, 0] });
    expect(reserveList(3, [-1, 2], { output: { dtype: "bool" } })).toMatchObject({ dtype: "bool", shape: [3, 0] });
  });

  test("refuses a negative count or size", () => {
    expectCode(() => reserveList(-1), "InvalidArgument");
    expectCode(() => reserveList(1, [-2]), "InvalidShape");
  });
});

describe("setItem", () => {
  test.each([1, 3, 4, 37])("replaces one item of %i elements, and leaves its input alone", (length) => {
    const [list, item] = [pattern([3, length]), pattern([length], 50)];
    for (const at of [0, 1, 2]) {
      const want = [...list.data].toSpliced(at * length, length, ...item.data);
      expectTensor(setItem(list, index(at), item), [3, length], want);
    }
    expect(list).toEqual(pattern([3, length]));
  });

  test.each(["bool", "int8", "int64"])("shapes a list of %s", (dtype) => {
    const list = setItem(reserveList(3, undefined, { output: { dtype } }), index(1), tensor(dtype, [1, 2], [1, 1]));
    expect([list.shape, Array.from(list.data, Number)]).toEqual([
      [3, 1, 2],
      [0, 0, 1, 1, 0, 0],
    ]);
  });

  test("refuses an index outside the list, and an item unlike the others", () => {
    const [list, item] = [pattern([3, 2]), pattern([2])];
    for (const at of [-1, 3]) expectCode(() => setItem(list, index(at), item), "IndexOutOfRange");
    expectCode(() => setItem(list, tensor("int64", [], [2n ** 32n]), item), "IndexOutOfRange");
    expectCode(() => setItem(list, index(0), pattern([1, 2])), "InvalidShape");
    expectCode(() => setItem(list, index(0), tensor("int32", [2], [1, 2])), "InvalidType");
  });

  test("is a check, a plain copy, and a kernel that writes into the copy", () => {
    const trace = new Trace(portableWasmTarget);
    const [list, at, item] = [pattern([3, 2]), index(0), pattern([2])].map((type) => newOperand(type));
    const [{ storage }] = setItem.on(trace, list, at, item);
    const [, copy, write] = trace.steps;
    expect(trace.steps.map((step) => step.name ?? step.kind)).toEqual(["check", "map", "setItem"]);
    expect(copy.mapping).toMatchObject({ formula: identity, sources: [{ storage: list.storage }] });
    expect([copy, write].flatMap(writesOf)).toEqual([storage, storage]);
  });
});

test("stackList gives unshaped items a shape, or says that it cannot", () => {
  expectTensor(stackList(floats([2, 1], [5, 6]), [-1]), [2, 1], [5, 6]);
  expectTensor(stackList(reserveList(2), [1, 1]), [2, 1, 1], [0, 0]);
  expectCode(() => stackList(reserveList(2), [-1, 1]), "InvalidShape");
});
