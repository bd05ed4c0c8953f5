import { describe, expect, test } from "vitest";
import { needCommand } from "../../kerngen/test/support/tools.ts";
import { KernelFile } from "../src/c/kernel-file.ts";
import { printModel } from "../src/c/print-model.ts";
import { compiledOf } from "../src/compiled.ts";
import { buildC, SANITIZERS } from "./c-programs.ts";
import { collatz, collatzThrice, delay, failing, fixedSizes, inPlace, openSizes } from "./hand-built.ts";

function printed(build) {
  const code = new KernelFile("model");
  const model = build(code);
  const { files, needs } = printModel(model, code, "model", { lanes: 1 });
  return { ...compiledOf(model, files), needs };
}

describe.for(["gcc", "clang"])("built by %s", (compiler) => {
  async function built(context, build, ...flags) {
    needCommand(context, compiler);
    const model = await buildC(printed(build), compiler, ["-O2", ...SANITIZERS, ...flags]);
    return async (...values) => {
      const outputs = await model.run([{ ...model.inputs[0], data: Int32Array.from(values) }]);
      return [...Object.values(outputs)[0].data];
    };
  }

  test("branches and loops run among kernels", async (context) => {
    const run = await built(context, collatz);
    expect([await run(1), await run(6), await run(27)]).toEqual([[0], [8], [111]]);
  });

  test("both kinds of loop count against one limit, anew in each run", async (context) => {
    const limited = (limit) => built(context, collatzThrice, `-DMODEL_MAX_LOOP_ITERATIONS=${limit}`);
    const run = await limited(3 + 3 * 8);
    expect([await run(6), await run(6)]).toEqual([[8], [8]]);
    await expect((await limited(26))(6)).rejects.toThrow(
      "WHILE: a run's loops took more than MODEL_MAX_LOOP_ITERATIONS",
    );
  });

  test("a kernel gets its sizes", async (context) => {
    expect(await (await built(context, fixedSizes))(1, 2, 3)).toEqual([-7, -14, -21]);
  });

  test("a kernel may read one part of a buffer while it writes another", async (context) => {
    expect(await (await built(context, inPlace))(4, 5, 6)).toEqual([4, 5, 4]);
  });

  test("a failure has its message", async (context) => {
    const run = await built(context, failing);
    expect(await run(0, 2, 3)).toEqual([0, 2, 3]);
    await expect(run(256, 2, 3)).rejects.toThrow('check: index (a value) is outside "(a value)" */');
  });

  test("a variable may have no value", async (context) => {
    const run = await built(context, () => delay());
    expect([await run(1), await run(2)]).toEqual([[5], [1]]);
  });
});

test("a variable that gets its first value in a run is refused", () => {
  expect(() => printed(() => delay({ register: 0 }))).toThrow('a run gives "variable unused" its first value');
});

test("open sizes are refused, in a branch too", () => {
  const refusal = expect.objectContaining({ code: "Unsupported", message: expect.stringContaining("a fixed shape") });
  expect(() => printed(openSizes)).toThrow(refusal);
  const inBranch = (code) => {
    const [branch] = openSizes(code).functions;
    const choice = { kind: "if", label: "IF", ifTrue: branch, ifFalse: branch, inputs: [], outputs: [] };
    return { ...fixedSizes(code), functions: [{ instructions: [choice], results: [{ register: 0 }] }] };
  };
  expect(() => printed(inBranch)).toThrow(refusal);
});
