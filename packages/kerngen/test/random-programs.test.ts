import { hostWasmTarget, portableWasmTarget } from "@kernlet/kerngen";
import { shareShaders } from "@kernlet/kerngen/gpu";
import { describe, expect, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { interpret } from "./support/interpreter.ts";
import { PROFILES, randomProgram } from "./support/random-program.ts";
import { runC, runOpenCl, runSharedShaders, runWasm, runWgsl } from "./support/runners.ts";
import { ARM_GCC } from "./support/tools.ts";

/** KERNLET_FUZZ_ROUND=1, 2 and so on each try other programs. */
const FIRST_SEED = 1000 * Number(process.env.KERNLET_FUZZ_ROUND ?? 0);
const SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"];

const programs = (profile, from, count) =>
  Array.from({ length: count }, (_, i) => randomProgram(FIRST_SEED + from + i, PROFILES[profile]));

test("the programs use every operation", () => {
  const opsIn = (block) =>
    (block?.statements ?? []).flatMap((item) => [item.op, ...[item.head, item.body, item.otherwise].flatMap(opsIn)]);
  const ops = new Set(programs("wasm", 0, 100).flatMap(({ kernel }) => opsIn(kernel.body)));
  const expected = `add sub mul div rem min max and or xor shl shr neg abs sqrt floor ceil trunc round mulAdd eq ne lt le
    load read select convert bitcast splat lane vector shuffle dot store declare assign loop parallel while if`;
  expect([...ops].sort()).toEqual(expected.split(/\s+/).sort());
});

describe.concurrent("random programs give the interpreter's results", () => {
  test("in WebAssembly", () => {
    const cases = [...programs("wasm", 0, 100), ...programs("scalar", 300, 30)];
    const expected = cases.map(interpret);
    for (const target of [portableWasmTarget, hostWasmTarget()]) expectSame(cases, runWasm(cases, target), expected);
  });

  // The first four run programs that WebAssembly ran too.
  for (const [profile, from, count, command] of [
    ["wasm", 0, 8, ["cc", "-march=native"]],
    ["wasm", 12, 2, ["cc", ...SANITIZE]],
    ["scalar", 300, 2, ["cc", "-pedantic", ...SANITIZE]],
    ["wasm", 20, 8, ARM_GCC],
    ["wide", 400, 3, ["cc"]],
    ["wide", 420, 6, ["clang", "-march=native"]],
  ]) {
    test(`in C: ${profile} programs, ${command.join(" ")}`, async (context) => {
      const cases = programs(profile, from, count);
      expectSame(cases, await runC(context, cases, command), cases.map(interpret));
    });
  }

  test("in OpenCL C", async (context) => {
    const cases = programs("opencl", 500, 1);
    expectSame(cases, await runOpenCl(context, cases), cases.map(interpret));
  });

  test("in WGSL", async (context) => {
    const cases = programs("wgsl", 600, 3);
    expectSame(cases, await runWgsl(context, cases), cases.map(interpret));
  });

  test("in shaders that they share", async (context) => {
    const variants = (seed) => [0, 1, 2].map((variant) => randomProgram(seed, { ...PROFILES.wgsl, variant }, 20));
    const cases = [700, 701, 702, 703].flatMap((seed) => variants(FIRST_SEED + seed));
    expect(shareShaders(cases.map(({ kernel }) => kernel)).shaders.length).toBeLessThan(cases.length);
    expectSame(cases, await runSharedShaders(context, cases), cases.map(interpret));
  });
});
