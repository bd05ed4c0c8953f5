import { setFlagsFromString } from "node:v8";
import { hostWasmTarget } from "@kernlet/kerngen";
import { expect, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { dotProducts, examples } from "./support/examples.ts";
import { interpret } from "./support/interpreter.ts";
import { PROFILES, randomProgram } from "./support/random-program.ts";
import { runWasm } from "./support/runners.ts";

const isExperimental = Number.parseInt(process.versions.node, 10) < 22;
if (isExperimental) setFlagsFromString("--experimental-wasm-relaxed-simd");

test("relaxed SIMD gives the same results", () => {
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

// The host's target names a byte dot product only on some machines, but every machine is exact on 7-bit operands.
// Node 20's experimental instruction loses the sum that it should add to, which the host's probe also checks.
test.skipIf(isExperimental).each(["i8", "u8"])(
  "the relaxed dot product of %s takes its operands in the right order",
  (byteDot) => {
    const forms = dotProducts(4, { pairsFit: true });
    const { kernel, arrays } = forms.find(({ kernel }) => kernel.parameters[0].element === byteDot);
    const sevenBits = arrays[0].map((x) => x & 127);
    const cases = [{ kernel, arrays: arrays.with(0, sevenBits) }];
    expectSame(cases, runWasm(cases, { ...hostWasmTarget(), byteDot }), cases.map(interpret));
  },
);

test("signed bytes keep from the relaxed dot product unless their pairs fit", () => {
  const cases = [dotProducts(4)[1]];
  expectSame(cases, runWasm(cases, { ...hostWasmTarget(), byteDot: "i8" }), [cases[0].expected]);
});
