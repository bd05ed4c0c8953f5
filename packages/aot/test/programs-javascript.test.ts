import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runCase } from "@kernlet/conformance";
import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { describe, expect, test } from "vitest";
import { writeModel } from "../src/javascript/write-model.ts";
import { readModel } from "../src/standalone/read-model.ts";
import { loadModel } from "../src/standalone/with-hosts.ts";
import { operatorCases } from "./compiled-cases.ts";
import { collatz, collatzThrice, delay, failing, fixedSizes, openSizes } from "./hand-built.ts";
import { whole } from "./helpers.ts";

function stored(build) {
  const code = new WasmModuleBuilder(portableWasmTarget);
  const { wasm, bin } = writeModel(build(code), code.finish());
  return { wasm: whole(wasm), weights: whole(bin) };
}

const contentsOf = ({ wasm, weights }) => readModel(weights, new WebAssembly.Module(wasm));
const run = (model, ...values) => [...Object.values(model.runSync([Int32Array.from(values)]))[0].data];

describe("model.bin holds", () => {
  test("branches and loops among kernels", async () => {
    const model = await loadModel(stored(collatz));
    expect([1, 6, 27].flatMap((n) => run(model, n))).toEqual([0, 8, 111]);
    const limited = (maxLoopIterations) => loadModel({ ...stored(collatzThrice), maxLoopIterations });
    expect(run(await limited(27), 6)).toEqual([8]);
    await expect(limited(26).then((own) => run(own, 6))).rejects.toMatchObject({ code: "LoopLimit" });
  });

  test("open sizes, with their formulas, guards and layout", async () => {
    const model = await loadModel(stored(openSizes));
    expect(run(model, 1, 2, 3)).toEqual([4, 8, 12]);
    expect(run(model, ...Array(100).fill(1))).toEqual(Array(100).fill(5000));
    expect(() => run(model, ...Array(101).fill(1))).toThrow("was not compiled for int32[101]");
    expect(model.profile([new Int32Array(7)], { milliseconds: 0 })).toMatchObject([
      { label: "CAST + MUL", operator: "MUL", multiplyAdds: 7 },
    ]);
  });

  test("sizes that are plain numbers", async () => {
    expect(run(await loadModel(stored(fixedSizes)), 1, 2, 3)).toEqual([-7, -14, -21]);
  });

  test("a failure with several values", async () => {
    const model = await loadModel(stored(failing));
    expect(run(model, 0, 2, 3)).toEqual([0, 2, 3]);
    expect(() => run(model, 1, 2, 3)).toThrow('check: index 2 is outside "3"');
  });

  test("state that has no value, and which of it is a table's", async () => {
    const model = await loadModel(stored(() => delay()));
    expect([run(model, 1), run(model, 2), run(model.stream(), 3)]).toEqual([[5], [1], [5]]);
    const state = [{ name: "keys", initial: null, isTable: true }, delay().state[1]];
    expect(contentsOf(stored(() => ({ ...delay(), state }))).model.state).toEqual(state);
  });
});

describe("a model.bin of format 1", () => {
  const root = fileURLToPath(new URL("../../packaging/last-release/compiled/format-1", import.meta.url));
  const names = readdirSync(root, { recursive: true })
    .filter((file) => file.endsWith("model.bin"))
    .map(dirname);
  const filesOf = (name) => ({
    wasm: readFileSync(join(root, name, "model.wasm")),
    weights: readFileSync(join(root, name, "model.bin")),
  });

  test.each(names)("runs %s", async (name) => {
    const testCase = operatorCases.find((item) => item.name === name);
    expect(await runCase(testCase, () => loadModel(filesOf(name)))).toEqual({ verdict: "passed", details: [] });
  });

  test("gets null for state that has no value, and marks on its tables", () => {
    const stateOf = (name) => contentsOf(filesOf(name)).model.state;
    expect(stateOf("CALL_ONCE/float32-plain-1")).toEqual([{ name: "variable v0", initial: null, isTable: false }]);
    expect(stateOf("HASHTABLE_FIND/string-rank1-1")).toEqual([
      { name: "keys table 7", initial: null, isTable: true },
      { name: "values table 7", initial: null, isTable: true },
    ]);
  });

  test("keeps a variable's first value", async () => {
    const model = { ...delay(), setup: [] };
    model.state[1].initial = { dtype: "int32", shape: [], data: Int32Array.of(9) };
    const { wasm, weights } = stored(() => model);
    expect(run(await loadModel({ wasm, weights: weights.with(4, 1) }), 1)).toEqual([9]);
  });

  test("keeps its checks", async () => {
    const model = await loadModel(filesOf("GATHER/string-rank1-1"));
    expect(() => model.runSync([Array(17).fill("a"), Int32Array.of(0, 1, 40, 2)])).toThrow(
      "GATHER: index 40 is outside an axis of size 17",
    );
  });
});
