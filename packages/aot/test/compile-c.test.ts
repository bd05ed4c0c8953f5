import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compareOutputs } from "@kernlet/conformance";
import { decodeNamesBlob } from "@kernlet/func-registry";
import { bytesOf, tensorFromBytes } from "@kernlet/tensor-types";
import { readTflite } from "@kernlet/tflite";
import { describe, expect, test } from "vitest";
import { needCommand } from "../../kerngen/test/support/tools.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { compileToC } from "../src/index.ts";
import { execute } from "./c-programs.ts";
import { compileCase, modelCases, operatorCases } from "./compiled-cases.ts";
import { dense, folderWith } from "./helpers.ts";

const STRICT = ["-O2", "-Wall", "-Werror"];
const SCALAR = { vectorBits: 0 };

async function compiled(graph, options = {}) {
  return { cwd: await folderWith(compileToC(graph, options).files) };
}

test.for(["gcc", "clang"])(
  "%s builds the example, which runs on files of the right size alone",
  async (compiler, context) => {
    needCommand(context, compiler);
    const { cwd } = await compiled(dense);
    expect(await execute(cwd, compiler, ...STRICT, "-std=c11", "model.c", "main.c", "-lm", "-o", "model")).toBe("");
    const runOn = (...values) => {
      writeFileSync(join(cwd, "in"), Float32Array.from(values));
      return execute(cwd, "./model", "in", "out");
    };
    await runOn(1, 2, 3, 4, 5, 6);
    expect(readFileSync(join(cwd, "out"))).toEqual(Buffer.from(Float32Array.of(3, 3, 3, 3, 7.5, 7.5, 7.5, 7.5).buffer));
    await expect(runOn(1, 2, 3, 4, 5)).rejects.toThrow("exactly 24 bytes");
    await expect(runOn(1, 2, 3, 4, 5, 6, 7)).rejects.toThrow("exactly 24 bytes");
    await expect(execute(cwd, "./model", "in")).rejects.toThrow("usage");
  },
);

test("the object has no mutable data and calls no allocator, and two models link into one program", async (context) => {
  needCommand(context, "gcc");
  const [a, b] = [await compiled(dense, { name: "first" }), await compiled(dense, { name: "second", ...SCALAR })];
  await execute(a.cwd, "gcc", ...STRICT, "-fno-pic", "-c", "model.c");
  const symbols = (await execute(a.cwd, "nm", "model.o")).trim().split("\n");
  expect(symbols.filter((line) => / [bBdDC] |alloc/.test(line))).toEqual([]);
  expect(symbols.filter((line) => / [TR] (?!first_)/.test(line))).toEqual([]);

  const cwd = await folderWith({});
  writeFileSync(
    join(cwd, "both.c"),
    `#include <stdio.h>
      #include "${a.cwd}/model.h"
      #include "${b.cwd}/model.h"
      int main(void) {
        fwrite(first_entry_names, 1, 13, stdout);
        return !(first_entry_by_name("run") == first_run && second_entry_by_index(0) == second_reset &&
                 !first_entry_by_name("ru") && !first_entry_by_name("") && !second_entry_by_index(SECOND_ENTRY_COUNT));
      }`,
  );
  await execute(cwd, "gcc", ...STRICT, "both.c", join(a.cwd, "model.c"), join(b.cwd, "model.c"), "-lm");
  expect(decodeNamesBlob(Buffer.from(await execute(cwd, "./a.out")))).toEqual(["reset", "run"]);
});

test("the manual's example builds", async (context) => {
  needCommand(context, "gcc");
  const { cwd } = await compiled(dense, SCALAR);
  const [, code] = /```c\n(.*?)```/s.exec(readFileSync(new URL("../../../docs/c.md", import.meta.url), "utf8"));
  writeFileSync(join(cwd, "use.c"), code);
  expect(await execute(cwd, "gcc", ...STRICT, "-std=c11", "-pedantic", "-c", "use.c", "model.c")).toBe("");
});

test("names stay text", async (context) => {
  needCommand(context, "gcc");
  const name = '*/ /* "\\\n#error é ??/\n%s\\';
  const ports = { [name]: 0 };
  const signatures = [name, "a b", "A-B", ""].map((key) => ({ key, inputs: ports, outputs: ports }));
  const subgraphs = [{ tensors: [{ name, shape: [1] }], inputs: [0], outputs: [0] }];
  const { cwd } = await compiled(readTflite(buildModel({ subgraphs, signatures })), SCALAR);
  writeFileSync(
    join(cwd, "name.c"),
    '#include <stdio.h>\n#include "model.h"\nint main(void) { fputs(MODEL_INPUT0_NAME, stdout); }',
  );
  await execute(cwd, "gcc", ...STRICT, "-std=c11", "model.c", "name.c", "-lm");
  expect(await execute(cwd, "./a.out")).toBe(name);
  expect(readFileSync(join(cwd, "model.h"), "utf8")).toContain("MODEL_ENTRY_COUNT 6");
});

describe("on an emulated Cortex-M4", () => {
  /** The board starts from a table at address 0: its first stack, and the C library's start-up code. */
  const VECTORS = `extern void _start(void);
    __attribute__((section(".vectors"))) void *const vectors[] = {(void *)0x20010000, (void *)_start};`;
  const firstOf = (pattern) => operatorCases.find(({ name }) => pattern.test(name));
  const cases = [
    ...[/^CONV_2D\/int8/, /^DEPTHWISE_CONV_2D\/int8/, /^FULLY_CONNECTED\/int8/, /^SOFTMAX\/int8/].map(firstOf),
    ...modelCases.filter(({ name }) => /^mlperf.*int8$/.test(name)),
  ];

  test.for(cases.map((item) => [item.name, item]))("%s gives its result", async ([, testCase], context) => {
    for (const command of ["arm-none-eabi-gcc", "qemu-system-arm"]) needCommand(context, command);
    const [{ inputs, outputs }] = testCase.runs;
    const cwd = await folderWith(compileCase(testCase, compileToC, SCALAR).files);
    writeFileSync(join(cwd, "vectors.c"), VECTORS);
    for (const [i, { tensor }] of inputs.entries()) writeFileSync(join(cwd, `in${i}`), bytesOf(tensor));
    const board = ["-mcpu=cortex-m4", "-mthumb", "--specs=rdimon.specs", "-Wl,--section-start=.vectors=0"];
    await execute(cwd, "arm-none-eabi-gcc", ...STRICT, ...board, "model.c", "main.c", "vectors.c", "-lm");
    const args = ["model", ...inputs.map((_, i) => `in${i}`), ...outputs.map((_, i) => `out${i}`)];
    const semihosting = `enable=on,${args.map((arg) => `arg=${arg}`)}`;
    await execute(
      cwd,
      "qemu-system-arm",
      "-M",
      "mps2-an386",
      "-display",
      "none",
      "-nic",
      "none",
      "-semihosting-config",
      semihosting,
      "-kernel",
      "a.out",
    );
    const got = outputs.map(({ name, tensor }, i) => ({
      name,
      tensor: tensorFromBytes(tensor, readFileSync(join(cwd, `out${i}`))),
    }));
    expect(compareOutputs(got, outputs)).toEqual([]);
  });
});
