import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { tensor, zeros } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expectClose, GPU_TARGET, GraphBuilder, load, random } from "./build-graph.ts";

const [HEADS, SIZE] = [3, 20];
const CACHE = { dtype: "float32", shape: [-1, HEADS, -1, SIZE] };
const KEEP = { keep: ["keys", "values"] };
const rows = (length, seed, batches = 1) => random("float32", [batches, HEADS, length, SIZE], seed);
const empty = (batches = 1) => ({
  keys: zeros("float32", [batches, HEADS, 0, SIZE]),
  values: zeros("float32", [batches, HEADS, 0, SIZE]),
});

function decoder({ hasStarts = false, readsDensely = false } = {}) {
  const g = new GraphBuilder();
  const [x, pastKeys, pastValues] = ["x", "pastKeys", "pastValues"].map((name) => g.input({ name, ...CACHE }));
  const starts = hasStarts ? g.input({ name: "starts", dtype: "int32", shape: [-1] }) : undefined;
  const outputs = ["y", "keys", "values"].map((name) => g.value({ name, ...CACHE }));
  g.node("attention", [x, x, g.op("negate", [x]), undefined, pastKeys, pastValues, starts], outputs, { after: 0 });
  return g.graph(readsDensely ? [...outputs, g.op("abs", [outputs[1]], {}, { name: "sizes", ...CACHE })] : outputs);
}

const step = (model, x, { keys, values }, options = KEEP, more = {}) =>
  model.runSync({ x, pastKeys: keys, pastValues: values, ...more }, options);

function expectSame(got, want) {
  for (const name of Object.keys(want)) expectClose(got[name].readSync?.() ?? got[name], want[name]);
}

const FORMS = [{}, { readsDensely: true }, { hasStarts: true }, { isGpu: true }, { isGpu: true, hasStarts: true }];

describe.each(FORMS)("a kept cache, with %j,", (form) => {
  const options = form.isGpu ? { target: GPU_TARGET } : {};
  const [model, plain] = [load(decoder(form), options), load(decoder(form), { optimize: false })];

  test("keeps its values whatever is made of it, or of those before and after it", () => {
    const moves = fc.array(fc.tuple(fc.nat(2), fc.constantFrom(1, 1, 2, 40), fc.nat(2), fc.boolean()), {
      maxLength: 12,
    });
    const property = fc.property(fc.constantFrom(1, 2), moves, (batches, list) => {
      const history = [[empty(batches), empty(batches)]];
      for (const [i, [back, count, overlap, disposes]] of list.entries()) {
        const [kept, copied] = history[Math.max(0, history.length - 1 - back)];
        const length = copied.keys.shape[2];
        const starts = [length, Math.max(0, length - overlap)].slice(-batches);
        const [x, more] = [
          rows(count, i, batches),
          form.hasStarts ? { starts: tensor("int32", [batches], starts) } : {},
        ];
        history.push([step(model, x, kept, KEEP, more), step(plain, x, copied, {}, more)]);
        for (const [got, want] of history) expectSame(got, want);
        if (disposes) for (const name of KEEP.keep) history.at(-1)[0][name].dispose();
        if (disposes) history.pop();
      }
    });
    fc.assert(property, { seed: 14, numRuns: 25 });
  });
});

test("no token after the third compiles anything", () => {
  const compiling = new Set();
  let [past, token] = [empty(), 0];
  const newCode = () => compiling.add(token) && new WasmModuleBuilder(portableWasmTarget);
  const model = load(decoder(), { newCode });
  for (; token < 300; token++) past = step(model, rows(1, token), past);
  expect([...compiling]).toEqual([0, 1, 2]);
});

test("an input that picks a branch leaves the cache in that branch in place", () => {
  const [inner] = decoder().subgraphs;
  const [g, other] = [new GraphBuilder(), new GraphBuilder()];
  const [given] = [0, 1, 2].map(() => other.input(CACHE));
  const args = ["x", "pastKeys", "pastValues"].map((name) => g.input({ name, ...CACHE }));
  const flag = g.input({ name: "hasPast", dtype: "bool", shape: [1] });
  const outputs = ["y", "keys", "values"].map((name) => g.value({ name, ...CACHE }));
  g.node("if", [flag, ...args], outputs, {}, [1, 2]);
  const main = g.graph(outputs);
  const model = load({ ...main, subgraphs: [...main.subgraphs, inner, other.subgraph([given, given, given])] });
  let past = step(model, rows(200, 0), empty(), KEEP, { hasPast: Uint8Array.of(0) });
  for (let i = 0; i < 30; i++) past = step(model, rows(1, i), past, KEEP, { hasPast: Uint8Array.of(1) });
  expect(past.keys.shape[2]).toBe(230);
  expect(model.memoryBytes).toBeLessThan(10 * 230 * HEADS * SIZE * 4);
});

test("all the lengths of a cache together take a few times the memory of the longest", () => {
  const model = load(decoder());
  const history = [empty()];
  for (let i = 0; i < 1000; i++) history.push(step(model, rows(1, i), history.at(-1)));
  expect(model.memoryBytes).toBeLessThan(7 * 2 * 1000 * HEADS * SIZE * 4);
  expectClose(history[1].keys.readSync(), rows(1, 0));
});

test("caches that are disposed of, or never kept, give their memory back", () => {
  const model = load(decoder());
  const converse = () => {
    let past = step(model, rows(500, 0), empty());
    step(model, rows(1, 0), past, {});
    model.profile({ x: rows(1, 0), pastKeys: past.keys, pastValues: past.values }, { milliseconds: 1 });
    for (let i = 0; i <= 200; i++) {
      const next = i < 200 && step(model, rows(1, i), past);
      for (const name of KEEP.keep) past[name].dispose();
      past = next;
    }
    return model.memoryBytes;
  };
  const settled = [converse(), converse()][1];
  expect([converse(), converse()]).toEqual([settled, settled]);
});

test("one cache can be both keys and values, and any other input", () => {
  const [model, plain] = [load(decoder()), load(decoder(), { optimize: false })];
  const { keys } = step(model, rows(5, 0), empty());
  const copy = keys.readSync();
  expectSame(step(model, keys, { keys, values: keys }), step(plain, copy, { keys: copy, values: copy }, {}));
  expectClose(keys.readSync(), rows(5, 0));
});

test("a cache outlasts the compacting of memory, and a run that does not fit", () => {
  const model = load(decoder(), { memoryLimit: 2 ** 20 });
  const first = step(model, rows(100, 1), empty());
  const second = step(model, rows(3, 2), step(model, rows(50, 3), empty()));
  const want = second.keys.readSync();
  first.keys.dispose();
  expect(() => step(model, rows(3000, 0), second)).toThrow(expect.objectContaining({ code: "MemoryLimit" }));
  expectClose(second.keys.readSync(), want);
  expect(
    step(model, rows(1, 0), second)
      .keys.readSync()
      .data.slice(0, 53 * SIZE),
  ).toEqual(want.data.slice(0, 53 * SIZE));
});
