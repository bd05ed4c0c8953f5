import { readdirSync, readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { loadCases, runCase } from "@kernlet/conformance";
import { transform } from "esbuild";
import { beforeAll, expect, inject, test } from "vitest";
import surface from "../last-release/surface.json" with { type: "json" };
import { projectWith, run, tarballOf } from "../src/project.ts";
import { examplesOf } from "../src/readme.ts";
import { commandsOf } from "../src/surface.ts";
import { published, root } from "../src/workspace.ts";
import { expectExampleHolds, typeCheck } from "./examples.ts";
import { addManualModels } from "./manual-models.ts";

const record = fileURLToPath(new URL("../last-release", import.meta.url));

let project = "";
const command = () => join(project, "node_modules/.bin/kernlet");
beforeAll(async () => {
  const scratch = inject("scratch");
  project = await projectWith(
    scratch,
    "@kernlet/cli",
    Object.fromEntries(published.map(({ name }) => [name, `file:${tarballOf(scratch, name)}`])),
  );
  await addManualModels(project);
});

test.each(Object.entries(surface.entries))("%s exports all that it did", async (entry, { values, types }) => {
  const importing = `import { ${values} } from "${entry}";`;
  for (const flags of [[], ["--conditions=browser"]])
    await run(project, "node", ...flags, "--input-type=module", "--eval", importing);
  const typed = `${importing} void { ${values} }; export type { ${types} } from "${entry}";`;
  expect(await typeCheck(project, typed, { module: "NodeNext" })).toBe("");
});

test("the command has every subcommand, flag and choice that it had", async () => {
  const kept = Object.entries(surface.commands).map(([name, flags]) => [name, expect.arrayContaining(flags)]);
  expect(await commandsOf(command())).toMatchObject(Object.fromEntries(kept));
});

const examples = readFileSync(join(record, "examples.md"), "utf8")
  .split(/^## /m)
  .slice(1)
  .map((section) => [section.split("\n")[0], examplesOf(section)[0]]);

test.each(examples)("the example in %s still holds", async (_, example) => {
  await expectExampleHolds(project, example, (await transform(example.code, { loader: "ts" })).code);
});

const stored = readdirSync(join(record, "compiled"), { recursive: true })
  .filter((file) => file.endsWith("model.bin"))
  .map(dirname);

test.each(stored)("today's model.mjs runs the stored %s", async (folder) => {
  const [testCase] = loadCases(join(root, "packages/conformance/cases"), (name) => folder.endsWith(`/${name}`));
  await writeFile(join(project, "stored.tflite"), testCase.model);
  await run(project, command(), "compile", "stored.tflite", "--out", folder);
  const { loadModel } = await import(pathToFileURL(join(project, folder, "model.mjs")).href);
  const [wasm, weights] = await Promise.all(
    ["model.wasm", "model.bin"].map((file) => readFile(join(record, "compiled", folder, file))),
  );
  expect(await runCase(testCase, () => loadModel({ wasm, weights }))).toEqual({ verdict: "passed", details: [] });
});
