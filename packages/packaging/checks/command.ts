import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeNpy } from "@kernlet/npy";
import { loadModel, tensor } from "kernlet";
import { expect } from "vitest";
import { findCommand } from "../../kerngen/test/support/tools.ts";
import { unaryOnnx } from "../../onnx/test/build-model.ts";
import { run, runAsTyped } from "../src/project.ts";
import { addModel } from "./model.ts";

/** A tiny model builds sooner than the face detector. */
async function expectNativeRun(project) {
  await writeFile(join(project, "negate.onnx"), unaryOnnx("Neg"));
  await writeFile(join(project, "pair.npy"), writeNpy(tensor("float32", [2], [1, 2])));
  const printed = await runAsTyped(
    project,
    "KERNLET_CACHE=native-code kernlet run negate.onnx pair.npy --device native",
  );
  expect(printed).toContain("[-1, -2]");
}

/** The project's `kernlet` command must run a model, on threads too, and as native code where there is a compiler, and compile it. */
export async function expectWorkingCommand(project) {
  const input = tensor(
    "float32",
    [1, 128, 128, 3],
    Float32Array.from({ length: 128 * 128 * 3 }, (_, i) => Math.sin(i)),
  );
  await addModel(project);
  await writeFile(join(project, "input.npy"), writeNpy(input));
  const kernlet = async (...args) => JSON.parse(await run(project, "node_modules/.bin/kernlet", ...args, "--json"));

  const { outputs } = await kernlet("run", "model.tflite", "input.npy");
  const expected = (await loadModel(join(project, "model.tflite"))).runSync([input]);
  expect(outputs.map(({ name }) => name)).toEqual(["regressors", "classificators"]);
  for (const { name, summary } of outputs) expect(summary.max).toBeCloseTo(Math.max(...expected[name].data), 2);
  expect((await kernlet("bench", "model.tflite", "--threads", "2", "--seconds", "0.1")).warm.runs).toBeGreaterThan(0);
  if (findCommand("cc")) await expectNativeRun(project);
  await kernlet("compile", "model.tflite", "--out", "compiled");
}
