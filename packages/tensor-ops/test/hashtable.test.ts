import { readFileSync } from "node:fs";
import {
  bytesOf,
  elementCount,
  numericTypes,
  packStrings,
  tensorFromBytes,
  typeInfo,
  unpackStringBytes,
} from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hashtableLookup, prepareHashtable, tensor } from "../src/index.ts";

const { cases } = JSON.parse(readFileSync(new URL("vectors/hashtable-lookup.json", import.meta.url), "utf8"));
const ints = (values) => tensor("int32", [values.length], values);

// A packed string may hold any bytes, so each byte becomes one character.
function decode({ type, shape, values, bytes }) {
  if (values) return tensor(type, shape, values);
  const data = new Uint8Array(Buffer.from(bytes, "hex"));
  if (type !== "string") return tensorFromBytes({ dtype: type, shape }, data);
  const strings = unpackStringBytes(data, elementCount(shape)).map((piece) => Buffer.from(piece).toString("latin1"));
  return tensor(type, shape, strings);
}

function encode(output) {
  const { dtype, shape, data } = output;
  const bytes = dtype === "string" ? packStrings(data.map((text) => Buffer.from(text, "latin1"))) : bytesOf(output);
  return { type: dtype, shape, bytes: Buffer.from(bytes).toString("hex") };
}

const int32 = fc.oneof(fc.integer({ min: -40, max: 40 }), fc.integer());
const query = fc.uniqueArray(int32, { maxLength: 60, size: "max" }).chain((keys) => {
  const lookup = keys.length > 0 ? fc.oneof(int32, fc.constantFrom(...keys)) : int32;
  return fc.record({ keys: fc.constant(keys.toSorted((a, b) => a - b)), lookups: fc.array(lookup, { maxLength: 40 }) });
});

/** Any stored byte of a type: NaNs of every payload are among the floats. */
function byteOf(dtype) {
  const [min, max] = { bool: [0, 1], int4: [-8, 7], uint4: [0, 15] }[dtype] ?? [0, 255];
  return fc.integer({ min, max }).map((value) => value & 255);
}

describe.each([
  ["hashtableLookup", hashtableLookup],
  ["prepareHashtable", (lookups, keys, table) => prepareHashtable(keys, table).lookup(lookups)],
])("%s", (_, lookUp) => {
  test("holds every vector", () => {
    expect(cases.length).toBeGreaterThan(0);
    for (const { name, lookups, keys, table, result, error } of cases) {
      const run = () => lookUp(decode(lookups), decode(keys), decode(table));
      if (error) {
        expect(run, name).toThrow(expect.objectContaining({ code: error }));
      } else {
        const { output, hits } = run();
        expect({ output: encode(output), hits: [...hits.data] }, name).toEqual(result);
      }
    }
  });

  test.each([...numericTypes, "complex64"])("agrees with a Map on rows of %s", (dtype) => {
    const tables = fc.tuple(query, fc.array(fc.nat(3), { maxLength: 2 }), fc.infiniteStream(byteOf(dtype)));
    const property = fc.property(tables, ([{ keys, lookups }, rest, bytes]) => {
      const width = elementCount(rest) * typeInfo(dtype).bytes;
      const rows = new Map(keys.map((key) => [key, Array.from({ length: width }, () => bytes.next().value)]));
      const table = tensorFromBytes(
        { dtype, shape: [keys.length, ...rest] },
        Uint8Array.from([...rows.values()].flat()),
      );
      const { output, hits } = lookUp(ints(lookups), ints(keys), table);
      expect(output).toMatchObject({ dtype, shape: [lookups.length, ...rest] });
      expect([...bytesOf(output)]).toEqual(lookups.flatMap((key) => rows.get(key) ?? Array(width).fill(0)));
      expect([...hits.data]).toEqual(lookups.map((key) => Number(rows.has(key))));
    });
    fc.assert(property, { numRuns: 10 });
  });

  test("agrees with a Map on strings", () => {
    const property = fc.property(
      query,
      fc.infiniteStream(fc.string({ unit: "binary" })),
      ({ keys, lookups }, texts) => {
        const rows = new Map(keys.map((key) => [key, texts.next().value]));
        const { output, hits } = lookUp(ints(lookups), ints(keys), tensor("string", [keys.length], [...rows.values()]));
        expect(output.data).toEqual(lookups.map((key) => rows.get(key) ?? ""));
        expect([...hits.data]).toEqual(lookups.map((key) => Number(rows.has(key))));
      },
    );
    fc.assert(property, { numRuns: 30 });
  });

  test.each([1, 7, 4096, 65536])("finds each of 20,000 keys that lie %i apart, and none beside them", (gap) => {
    const keys = Array.from({ length: 20_000 }, (_, row) => (row - 10_000) * gap);
    const rows = new Map(keys.map((key, row) => [key, row + 1]));
    const lookups = keys.flatMap((key) => [key, key + 1]);
    const { output } = lookUp(ints(lookups), ints(keys), ints([...rows.values()]));
    expect(output.data).toEqual(Int32Array.from(lookups, (key) => rows.get(key) ?? 0));
  });
});

test("a prepared table keeps its own copy, outlives a bad query, and leaves earlier results alone", () => {
  const [keys, rows] = [ints([1, 5]), ints([10, 50])];
  const table = prepareHashtable(keys, rows);
  keys.data.fill(0);
  rows.data.fill(0);
  const first = table.lookup(ints([5, 2]));
  expect(() => table.lookup(tensor("float32", [1], [1]))).toThrow(expect.objectContaining({ code: "InvalidType" }));
  expect([...table.lookup(ints([1])).output.data]).toEqual([10]);
  expect([...first.output.data]).toEqual([50, 0]);
});
