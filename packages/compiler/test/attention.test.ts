import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectClose, GraphBuilder, kernelsOf, load, random, TARGETS } from "./build-graph.ts";
import { attendSlowly } from "./slow-attention.ts";

const NAMES = ["query", "key", "value", "mask", "pastKeys", "pastValues", "starts", "lengths", "capacity", "sinks"];
const LEAST_FLOAT = -3.4028234663852886e38;
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

/** With `open`, the sizes that are not a head's are left open. */
function graphOf(inputs, options, open = false) {
  const g = new GraphBuilder();
  const values = NAMES.map((name) => {
    if (!inputs[name]) return undefined;
    const { dtype, shape } = inputs[name];
    return g.input({ dtype, shape: open && NAMES.indexOf(name) < 3 ? shape.with(0, -1).with(2, -1) : shape });
  });
  const outputs = [0, 1, 2].map(() => g.value({ dtype: "float32", shape: [-1] }));
  g.node("attention", values, outputs, options);
  return g.graph(outputs.slice(0, 1));
}

function attend(inputs, options, target, open = false) {
  const given = NAMES.flatMap((name) => inputs[name] ?? []);
  return Object.values(load(graphOf(inputs, options, open), { target }).runSync(given))[0];
}

function maskOf(kind, shape, seed) {
  const { data } = random("float32", shape, seed);
  const keys = shape.at(-1);
  if (kind === "bool")
    return tensor(
      "bool",
      shape,
      [...data].map((x) => Number(x > -0.3)),
    );
  // Whole chunks are hidden, and in some rows all keys.
  const isHidden = (i) => i % keys >= ((Math.floor(i / keys) * 7) % 5) * 20;
  return tensor(
    "float32",
    shape,
    data.map((x, i) => (kind !== "floats" && isHidden(i) ? kind : x)),
  );
}

const cases = fc.record({
  batches: fc.integer({ min: 1, max: 2 }),
  groups: fc.integer({ min: 1, max: 2 }),
  members: fc.integer({ min: 1, max: 3 }),
  queries: fc.constantFrom(1, 2, 4, 5, 8, 9, 16, 17),
  keys: fc.constantFrom(1, 2, 7, 8, 9, 63, 64, 65, 131),
  size: fc.constantFrom(1, 3, 8),
  valueSize: fc.constantFrom(1, 4, 7, 9),
  mask: maybe(fc.tuple(fc.constantFrom("bool", "floats", LEAST_FLOAT, -Infinity), fc.boolean(), fc.boolean())),
  has: fc.record({ starts: fc.boolean(), lengths: fc.boolean(), sinks: fc.boolean() }),
  options: fc.record({
    softcap: maybe(fc.constant(0.7)),
    before: maybe(fc.nat(70)),
    after: maybe(fc.nat(2)),
    scale: fc.constant(2),
  }),
  open: fc.boolean(),
});

test.each(TARGETS)("attention agrees with its definition on %j", (target) => {
  const property = fc.property(
    cases,
    ({ batches, groups, members, queries, keys, size, valueSize, mask, has, options, open }) => {
      const heads = groups * members;
      const perBatch = (first) => tensor("int32", [batches], [first, 3].slice(0, batches));
      const inputs = {
        query: random("float32", [batches, heads, queries, size], 1),
        key: random("float32", [batches, groups, keys, size], 2),
        value: random("float32", [batches, groups, keys, valueSize], 3),
        mask: mask && maskOf(mask[0], [batches, mask[1] ? heads : 1, mask[2] ? queries : 1, keys], 4),
        starts: has.starts ? perBatch(keys - queries) : undefined,
        lengths: has.lengths ? perBatch(keys - 1) : undefined,
        sinks: has.sinks ? random("float32", [heads], 5) : undefined,
      };
      expectClose(attend(inputs, options, target, open), attendSlowly(inputs, options));
    },
  );
  fc.assert(property, { seed: 14, numRuns: 60 });
});

test.each([1, 2])("%i rows are multiplied along their elements, to the same result", (queries) => {
  for (const [keys, size, valueSize] of [
    [1, 4, 4],
    [7, 8, 32],
    [67, 12, 36],
    [128, 4, 72],
  ]) {
    const inputs = {
      query: random("float32", [2, 2, queries, size], 1),
      key: random("float32", [2, 2, keys, size], 2),
      value: random("float32", [2, 2, keys, valueSize], 3),
      mask: maskOf(LEAST_FLOAT, [2, 1, queries, keys], 4),
    };
    expectClose(attend(inputs, { scale: 3 }), attendSlowly(inputs, { scale: 3 }));
  }
});

test("attention is one kernel, and what a mask hides has no effect", () => {
  const [query, key, value] = [1, 2, 3].map((seed) => random("float32", [1, 2, 70, 4], seed));
  const want = attendSlowly({ query, key, value }, { after: 0 });
  key.data.fill(NaN, -4);
  const got = attend({ query, key, value }, { after: 0 });
  expect(got.data.slice(-4).every(Number.isNaN)).toBe(true);
  expectClose({ ...got, data: got.data.slice(0, -4) }, { ...want, data: want.data.slice(0, -4) });
  expect(kernelsOf(graphOf({ query, key, value }, { after: 0 }))).toEqual(["attention", "map"]);
});
