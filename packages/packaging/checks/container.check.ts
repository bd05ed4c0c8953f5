// Carries out the Dockerfile of docs/native.md with no engine: each stage is a folder, and the last has no compiler.
import { cp, mkdtemp, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tensor } from "kernlet";
import { expect, inject, test } from "vitest";
import { needCommand } from "../../kerngen/test/support/tools.ts";
import { attribute, buildOnnx, node, port, raw } from "../../onnx/test/build-model.ts";
import { projectWith, run } from "../src/project.ts";
import { blocksOf } from "../src/readme.ts";
import { readPage } from "../src/workspace.ts";

const page = readPage("docs/native.md");
const waves = Array.from({ length: 128 }, (_, i) => Math.sin(i * i));

const encoder = buildOnnx({
  constants: [raw("words", tensor("float32", [16, 8], waves))],
  nodes: [
    node("Gather", ["words", "ids"], ["x"]),
    node("Transpose", ["x"], ["turned"], { perm: attribute.ints([0, 2, 1]) }),
    node("MatMul", ["x", "turned"], ["scores"]),
    node("Softmax", ["scores"], ["weights"]),
    node("MatMul", ["weights", "x"], ["y"]),
  ],
  inputs: [port("ids", ["batch", "length"], "int64")],
  outputs: [port("y", ["batch", "length", 8])],
});

/** Prints how far native code is from WebAssembly, on other sizes than the warm-up's and in another order. */
const SERVER = `
  import { loadModel } from "kernlet";
  const models = await Promise.all(["native", "wasm"].map((device) => loadModel("encoder.onnx", { device, threads: 2 })));
  let most = 0;
  for (const shape of [[5, 5], [3, 100], [1, 2], [1, 300], [4, 1], [1, 1]]) {
    const ids = { dtype: "int64", shape, data: BigInt64Array.from({ length: shape[0] * shape[1] }, (_, i) => BigInt(i % 16)) };
    const [a, b] = await Promise.all(models.map((model) => model.run(ids)));
    most = Math.max(most, ...a.y.data.map((value, i) => Math.abs(value - b.y.data[i])));
  }
  console.log(JSON.stringify(most));`;

test.skipIf(process.arch !== "x64")("the recipe's final image runs native code with no compiler", async (context) => {
  needCommand(context, "cc");
  const project = await projectWith(inject("scratch"), "kernlet");
  const files = { "encoder.onnx": encoder, "warm-up.js": blocksOf(page, "js")[0], "server.js": SERVER };
  for (const [name, content] of Object.entries(files)) await writeFile(join(project, name), content);

  let [stage, earlier, variables, command] = ["", "", [], []];
  for (const [, step, rest] of blocksOf(page, "dockerfile")[0].matchAll(/^(\w+) (.*)$/gm)) {
    if (step === "FROM") [earlier, stage, variables] = [stage, await mkdtemp(join(inject("scratch"), "stage-")), []];
    else if (step === "ENV") variables = rest.replaceAll("/app", stage).split(" ");
    else if (step === "COPY") await cp(rest.startsWith("--from") ? earlier : project, stage, { recursive: true });
    else if (step === "RUN") await run(stage, "env", ...variables, "sh", "-c", rest);
    else if (step === "CMD") command = JSON.parse(rest).slice(1);
    else expect(`${step} ${rest}`).toMatch(/^(WORKDIR \/app|USER node)$/);
  }

  const serve = (...more) => run(stage, "env", ...variables, ...more, "PATH=", process.execPath, ...command);
  await run(stage, "chmod", "-R", "a-w", "native-code");
  context.onTestFinished(() => run(stage, "chmod", "-R", "u+w", "native-code"));
  const listing = () => readdir(join(stage, "native-code"), { recursive: true });
  const before = await listing();
  expect(JSON.parse(await serve())).toBeLessThan(1e-4);
  expect(await listing()).toEqual(before);
  await expect(serve("KERNLET_CPU=sse4")).rejects.toThrow(/no cc, gcc or clang on PATH/);
});
