import { Cell, SymbolTable } from "@kernlet/symbol-table";
import { tensor } from "@kernlet/tensor-types";
import { describe, expect, test } from "vitest";

const coded = (code) => expect.objectContaining({ name: "KernletError", code });
const pair = tensor("float32", [2], [1, 2]);

const examples = {
  int16: { good: [-32768, 32767], bad: [32768, -32769, 0.5, 1n, "1", NaN] },
  int32: { good: [-(2 ** 31), 2 ** 31 - 1], bad: [2 ** 31, -(2 ** 31) - 1, 0.5, 1n, Infinity] },
  int64: { good: [-(2n ** 63n), 2n ** 63n - 1n], bad: [2n ** 63n, -(2n ** 63n) - 1n, 1] },
  float32: { good: [0.5, -0, NaN, Infinity], bad: [1n, "1"] },
  float64: { good: [0.1, -0, NaN], bad: [1n, true] },
  bool: { good: [false, true], bad: [0, "true"] },
  string: { good: ["", "text"], bad: [0, ["a"]] },
  shape: { good: [[], [2, 0]], bad: [[-1], [0.5], 3] },
  tensor: {
    good: [pair, tensor("string", [1], ["a"])],
    bad: [{}, pair.data, { ...pair, shape: [3] }, { ...pair, dtype: "int32" }],
  },
  tensorMap: {
    good: [new Map(), new Map([["a", pair]])],
    bad: [{ a: pair }, new Map([["a", 1]]), new Map([[1, pair]])],
  },
  function: { good: [Math.abs], bad: [{}, "f"] },
  "int16[]": { good: [[], [1, -2]], bad: [[1, 40000], 1, "12", new Array(2)] },
  "int32[]": { good: [[40000]], bad: [[0.5], new DataView(new ArrayBuffer(4))] },
  "int64[]": { good: [[1n]], bad: [[1], Int32Array.of(1)] },
  "float32[]": { good: [[0.5, NaN]], bad: [["1"]] },
  "float64[]": { good: [[0.1]], bad: [[1n], { length: 0 }] },
};

describe.each(Object.entries(examples))("the kind %s", (kind, { good, bad }) => {
  test("gives its values back, as that kind only", () => {
    for (const value of good) {
      const table = new SymbolTable();
      const cell = table.register("x", kind, value);
      expect([cell.kind, cell.get(kind), table.get("x", kind)]).toEqual([kind, value, value]);
      for (const other of Object.keys(examples).filter((name) => name !== kind)) {
        expect(() => cell.get(other)).toThrow(coded("TypeMismatch"));
        expect(() => table.get("x", other)).toThrow(coded("TypeMismatch"));
      }
    }
  });

  test("refuses other values and changes nothing", () => {
    const table = new SymbolTable();
    const cell = table.register("x", "string", "before");
    for (const value of [...bad, undefined, null]) {
      expect(() => cell.set(kind, value)).toThrow(coded("TypeMismatch"));
      expect(() => table.register("y", kind, value)).toThrow(coded("TypeMismatch"));
    }
    expect([cell.get("string"), table.size]).toEqual(["before", 1]);
  });
});

describe("Cell", () => {
  test("is unset when new and when cleared", () => {
    const cleared = new Cell().set("int16", 1);
    cleared.clear();
    for (const cell of [new Cell(), cleared]) {
      expect(cell.kind).toBeUndefined();
      expect(() => cell.get("int16")).toThrow(coded("TypeMismatch"));
      expect(() => cell.get(cell.kind)).toThrow(coded("TypeMismatch"));
    }
  });

  test("rounds to float32", () => {
    expect(new Cell().set("float32", 0.1).get("float32")).toBe(Math.fround(0.1));
    expect(new Cell().set("float32[]", Float64Array.of(0.1)).get("float32[]")).toEqual([Math.fround(0.1)]);
  });

  test.each(["shape", "int32[]"])("keeps a frozen copy of a %s", (kind) => {
    const values = [1, 2];
    const cell = new Cell().set(kind, values);
    values[0] = 0.5;
    expect(cell.get(kind)).toEqual([1, 2]);
    expect(Object.isFrozen(cell.get(kind))).toBe(true);
  });

  test("shares tensors and maps", () => {
    const map = new Map([["a", pair]]);
    expect(new Cell().set("tensor", pair).get("tensor")).toBe(pair);
    expect(new Cell().set("tensorMap", map).get("tensorMap")).toBe(map);
    const pixels = { dtype: "uint8", shape: [1], data: new Uint8ClampedArray(1) };
    const { data } = new Cell().set("tensor", pixels).get("tensor");
    expect(data).toBeInstanceOf(Uint8Array);
    expect(data.buffer).toBe(pixels.data.buffer);
  });

  test.each(["int8", "toString", undefined])("refuses the kind %s", (kind) => {
    expect(() => new Cell().set(kind, 1)).toThrow(coded("InvalidType"));
  });
});

describe("SymbolTable", () => {
  test("takes any string as a name and keeps the order of binding", () => {
    const table = new SymbolTable();
    const bound = ["b", "", "__proto__", "2", "1", "\0"].map((name) => [name, table.register(name)]);
    expect([...table].map(([name]) => name)).toEqual(bound.map(([name]) => name));
    for (const [name, cell] of bound) expect(table.find(name)).toBe(cell);
    expect(table.find("constructor")).toBeUndefined();
    expect(() => table.get("constructor", "bool")).toThrow(coded("UnknownSymbol"));
    expect(() => table.get("b", "int16")).toThrow(coded("TypeMismatch"));
    expect(() => table.register(1)).toThrow(coded("InvalidName"));
  });

  test("keeps the old binding of a duplicate, and names it", () => {
    const table = new SymbolTable();
    table.register("rate", "int32", 1);
    for (const rest of [[], [new Cell()], ["int32", 2]]) {
      expect(() => table.register("rate", ...rest)).toThrow(coded("DuplicateSymbol"));
    }
    expect(() => table.register("rate")).toThrow('"rate"');
    expect([table.get("rate", "int32"), table.size]).toEqual([1, 1]);
  });

  test("shows a shared cell's changes to every holder", () => {
    const [first, second] = [new SymbolTable(), new SymbolTable()];
    const cell = first.register("a", "int32", 1);
    expect(second.register("b", cell)).toBe(cell);
    second.find("b").set("string", "changed");
    expect(first.get("a", "string")).toBe("changed");
  });

  test("searches outwards, and a child shadows its parent", () => {
    const parent = new SymbolTable();
    const child = new SymbolTable(parent);
    parent.register("x", "int32", 1);
    expect([child.get("x", "int32"), child.hasOwn("x"), child.size, [...child]]).toEqual([1, false, 0, []]);
    child.register("x");
    child.register("y");
    expect(() => child.get("x", "int32")).toThrow(coded("TypeMismatch"));
    expect([parent.get("x", "int32"), parent.find("y")]).toEqual([1, undefined]);
  });

  test("nests deeper than the call stack", () => {
    let scope = new SymbolTable();
    scope.register("x", "bool", true);
    for (let i = 0; i < 100_000; i++) scope = new SymbolTable(scope);
    expect(scope.get("x", "bool")).toBe(true);
  });
});
