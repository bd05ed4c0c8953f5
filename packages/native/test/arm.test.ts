import { readFileSync } from "node:fs";
import { compile } from "@kernlet/compiler";
import { loadGraph } from "kernlet";
import { expect, test } from "vitest";
import { ARM_GCC, needCommand } from "../../kerngen/test/support/tools.ts";
import { denseLayer, fileOf } from "../../kernlet/test/models.ts";
import { loadAddon } from "../src/addon/addon.ts";
import { Builder } from "../src/build/builder.ts";
import { doSoon } from "../src/build/commands.ts";
import { newCode } from "../src/code.ts";
import { pickCpu } from "../src/cpu.ts";
import { useNative } from "./support.ts";

const newFolder = useNative();
const [compiler] = ARM_GCC;
const AARCH64 = 183;

function armCpu(name) {
  const { arch } = process;
  Object.defineProperty(process, "arch", { value: "arm64" });
  try {
    return pickCpu(["dotprod"], name);
  } finally {
    Object.defineProperty(process, "arch", { value: arch });
  }
}

const int8 = (shape, data?) => ({ type: "int8", shape, data, quantization: { scale: [0.1], zeroPoint: [0] } });
const quantized = fileOf({
  tensors: [int8([8, 32]), int8([16, 32], new Int8Array(512).fill(3)), int8([8, 16])],
  operators: [{ name: "FULLY_CONNECTED", inputs: [0, 1, -1], outputs: [2] }],
  inputs: [0],
  outputs: [2],
});

test.skipIf(process.arch === "arm64")(
  "the addon builds for Arm, and says so where it cannot be loaded",
  async (context) => {
    needCommand(context, compiler);
    await expect(loadAddon(new Builder({ cache: newFolder(), compiler }))).rejects.toMatchObject({
      code: "DeviceUnavailable",
      message: expect.stringMatching(/cannot load .* a system like this one/),
    });
  },
);

test.for(["dotprod", "neon"])("float and int8 kernels build for %s", async (name, context) => {
  needCommand(context, compiler);
  const [cpu, libraries] = [armCpu(name), []];
  const recording = () => {
    const builder = newCode(cpu);
    const finish = (...args) => {
      const code = builder.finish(...args);
      libraries.push(code.library);
      return code;
    };
    return { ...builder, finish };
  };
  for (const file of [denseLayer(), quantized]) {
    compile((await loadGraph(file)).graph, { target: cpu.target, newCode: recording });
  }
  const builder = new Builder({ cache: newFolder(), compiler });
  const paths = await Promise.all(libraries.map((library) => doSoon(builder.build(library, 1))));
  expect(paths.map((path) => readFileSync(path).readUInt16LE(18))).toEqual([AARCH64, AARCH64]);
});
