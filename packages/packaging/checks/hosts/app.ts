import { cp, mkdir, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { loadModel } from "kernlet";
import { expect } from "vitest";
import { projectWith, run, tarballOf } from "../../src/project.ts";
import { addModel } from "../model.ts";
import { pixels } from "./app/input.js";
import { summarize } from "./app/report.js";
import { compileCommand } from "./recipes.ts";
import tools from "./tools.json" with { type: "json" };

/** What `threads: 2` gives where threads work. */
export const TWO = Math.min(2, availableParallelism());

export const htmlFor = (script) => `<!doctype html><script type="module" src="${script}"></script>`;

/** The one project that all hosts share. The tools are too large to be dependencies of the workspace. */
export async function installApp(scratch) {
  const folder = await projectWith(scratch, "@kernlet/cli", {
    kernlet: `file:${tarballOf(scratch, "kernlet")}`,
    ...tools,
  });
  const path = (...parts) => join(folder, ...parts);
  const bin = (name) => path("node_modules/.bin", name);
  await cp(new URL("app", import.meta.url), folder, { recursive: true });
  await addModel(folder);
  await run(folder, bin(compileCommand[0]), ...compileCommand.slice(1));
  const model = await loadModel(path("model.tflite"));
  return {
    folder,
    path,
    bin,
    inNode: summarize(model, model.runSync([pixels])).values,
    async write(name, content) {
      await mkdir(dirname(path(name)), { recursive: true });
      await writeFile(path(name), content);
    },
  };
}

/** Hosts differ in the last bits, since some fuse a multiply and an add. */
export function expectClose(values, expected) {
  expect(values).toHaveLength(expected.length);
  const isClose = (value, i) =>
    typeof value === "number" && Math.abs(value - expected[i]) <= 1e-3 * (1 + Math.abs(expected[i]));
  expect(values.filter((value, i) => !isClose(value, i))).toEqual([]);
}
