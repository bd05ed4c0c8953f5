import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { projectWith, run } from "../src/project.ts";
import { root } from "../src/workspace.ts";
import tools from "./hosts/tools.json" with { type: "json" };

/** A core with SDOT, and Debian's libraries for it. */
const EMULATOR = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"];
const ENGINES = [
  ["V8", `@deno/linux-arm64-glibc@${tools.deno}`, "deno", ["run", "-RE", "--no-config", "--node-modules-dir=manual"]],
  ["JavaScriptCore", `@oven/bun-linux-aarch64@${tools.bun}`, "bin/bun", ["--no-install"]],
];
/** Emulation is slow, so by default only the cases that take byte dot products run. */
const CASES = process.env.KERNLET_ARM_CASES ?? "^(CONV_2D|FULLY_CONNECTED)/u?int8";

/** Sums the products of eight inputs with weights that repeat `pair`, in steps of 2,048. */
function dotProduct(type, pair) {
  const middle = type === "uint8" ? 128 : 0;
  const quantization = (scale) => ({ scale: [scale], zeroPoint: [middle] });
  const data = Uint8Array.from({ length: 32 }, (_, i) => pair[i % 2] + middle);
  const tensors = [
    { name: "x", type, shape: [1, 8], quantization: quantization(1) },
    { type, shape: [4, 8], quantization: quantization(1), data },
    { name: "y", type, shape: [1, 4], quantization: quantization(2048) },
  ];
  const operators = [{ name: "FULLY_CONNECTED", inputs: [0, 1, -1], outputs: [2] }];
  return buildModel({ subgraphs: [{ tensors, operators, inputs: [0], outputs: [2] }] });
}

describe.concurrent.each(ENGINES)("%s on an emulated Arm core", (_, spec, binary, flags) => {
  let project = "";
  const emulate = (cwd, ...args) =>
    run(cwd, "env", "DENO_NO_UPDATE_CHECK=1", ...EMULATOR, join(project, "package", binary), ...flags, ...args);
  async function evaluate(name, script) {
    await writeFile(join(project, name), script);
    return JSON.parse(await emulate(project, name));
  }

  beforeAll(async () => {
    project = await projectWith(inject("scratch"), "kernlet");
    // npm would refuse to install a package for another processor.
    const tarball = await run(project, "npm", "pack", "--silent", "--prefer-offline", spec);
    await run(project, "tar", "-xzf", tarball.trim());
    await run(project, "chmod", "+x", join("package", binary));
  });

  test("has its registers and instructions found", async () => {
    const script = `import { hostWasmTarget } from "@kernlet/kerngen"; console.log(JSON.stringify(hostWasmTarget()));`;
    expect(await evaluate("target.js", script)).toEqual({
      lanes: 4,
      registers: 32,
      fusedMultiplyAdd: true,
      byteDot: "i8",
    });
  });

  test("sums the least inputs and weights, whose pairs of products overflow 16 bits", async () => {
    const files = ["int8", "uint8"].flatMap((type) => [-128, -127].map((other) => dotProduct(type, [-128, other])));
    for (const [i, file] of files.entries()) await writeFile(join(project, `${i}.tflite`), file);
    const script = `
      import { loadModel, toFloat32 } from "kernlet";
      const sums = [];
      for (const [i, x] of [new Int8Array(8).fill(-128), new Uint8Array(8)].flatMap((x) => [x, x]).entries())
        sums.push(toFloat32((await loadModel(i + ".tflite")).runSync([x]).y).data[0]);
      console.log(JSON.stringify(sums));`;
    expect(await evaluate("least.js", script)).toEqual(Array(4).fill(8 * 128 * 128));
  });

  test("passes operator cases", async () => {
    const folder = join(root, "packages/conformance");
    const report = await emulate(folder, "dist/main.js", join(folder, "cases"), "--only", CASES);
    expect(report).toMatch(/^[1-9]\d+ passed, 0 failed$/m);
  });
});
