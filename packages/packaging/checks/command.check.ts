import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { writeNpy } from "@kernlet/npy";
import { loadModel, tensor } from "kernlet";
import { expect, inject, test } from "vitest";
import { emptyProject, projectWith, run } from "../src/project.ts";
import { root } from "../src/workspace.ts";
import { addModel } from "./model.ts";

async function expectWorkingCommand(project) {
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
}

test("the tarballs give a kernlet command that runs a model", async () => {
  await expectWorkingCommand(await projectWith(inject("scratch"), "@kernlet/cli"));
});

test("installing the checkout's last commit from git gives a kernlet command that runs a model", async () => {
  const project = await emptyProject(inject("scratch"));
  await run(project, "npm", "install", "--no-audit", "--no-fund", `git+${pathToFileURL(root)}`);
  await expectWorkingCommand(project);
});
