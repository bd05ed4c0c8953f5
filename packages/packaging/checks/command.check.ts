import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { loadModel } from "kernlet";
import { beforeAll, inject, test } from "vitest";
import { projectWith, runAsTyped } from "../src/project.ts";
import { blocksOf } from "../src/readme.ts";
import { readPage } from "../src/workspace.ts";
import { expectWorkingCommand } from "./command.ts";
import { expectClose } from "./hosts/app.ts";
import { addModel } from "./model.ts";

let project = "";
beforeAll(async () => {
  project = await projectWith(inject("scratch"), "@kernlet/cli");
});

test("the tarballs give a kernlet command that runs a model", () => expectWorkingCommand(project));

test("the first example of docs/c.md works as typed", async () => {
  await addModel(project);
  await runAsTyped(project, blocksOf(readPage("docs/c.md"), "sh")[0]);
  const floatsIn = async (name) => new Float32Array(new Uint8Array(await readFile(join(project, name))).buffer);
  const model = await loadModel(join(project, "model.tflite"));
  const expected = model.runSync([await floatsIn("input0.bin")]);
  for (const [i, { name }] of model.outputs.entries())
    expectClose([...(await floatsIn(`output${i}.bin`))], expected[name].data);
});
