import { setFlagsFromString } from "node:v8";
import { hostWasmTarget } from "@kernlet/kerngen";
import { expect, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { dotProducts, examples } from "./support/examples.ts";
import { interpret } from "./support/interpreter.ts";
import { PROFILES, randomProgram } from "./support/random-program.ts";
import { runWasm } from "./support/runners.ts";

test("relaxed SIMD gives the same results", () => {
  if (Number.parseInt(process.versions.node, 10) < 22) setFlagsFromString("--experimental-wasm-relaxed-simd");
  const target = hostWasmTarget();
  expect(target.fusedMultiplyAdd).toBe(true);
  const random = Array.from({ length: 30 }, (_, seed) => randomProgram(seed, PROFILES.wasm));
  const cases = [...examples(4), ...dotProducts(2), ...dotProducts(4), ...random];
  expectSame(
    cases,
    runWasm(cases, target),
    cases.map((item) => item.expected ?? interpret(item)),
  );
});
