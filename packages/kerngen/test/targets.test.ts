import { hostWasmTarget, portableWasmTarget } from "@kernlet/kerngen";
import { describe, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { awkwardNames, dotProducts, examples, openSizes, saturation } from "./support/examples.ts";
import { runC, runOpenCl, runSharedShaders, runWasm, runWgsl } from "./support/runners.ts";
import { ARM_GCC } from "./support/tools.ts";

function check(cases, actual) {
  expectSame(
    cases,
    actual,
    cases.map(({ expected }) => expected),
  );
}

const common = () => [...examples(4), saturation(4), awkwardNames(), ...openSizes()];

describe.concurrent("ordinary kernels give JavaScript's results", () => {
  test("in WebAssembly", () => {
    const cases = [...common(), ...examples(1), ...examples(2), saturation(1), ...dotProducts(2), ...dotProducts(4)];
    for (const target of [portableWasmTarget, hostWasmTarget()]) check(cases, runWasm(cases, target));
  });

  for (const command of [["cc"], ["cc", "-march=native"], ["clang"], ARM_GCC]) {
    test(`in C: ${command.join(" ")}`, async (context) => {
      const cases = [
        ...common(),
        ...examples(1),
        ...examples(16),
        saturation(8),
        ...[2, 4, 8, 16].flatMap((lanes) => dotProducts(lanes)),
      ];
      check(cases, await runC(context, cases, command));
    });
  }

  test("in OpenCL C", async (context) => {
    const cases = [...common(), dotProducts(4)[2]];
    check(cases, await runOpenCl(context, cases));
  });

  test("in WGSL", async (context) => {
    const cases = common();
    check(cases, await runWgsl(context, cases));
  });

  test("in shared shaders", async (context) => {
    const cases = common();
    check(cases, await runSharedShaders(context, cases));
  });
});
