import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadModel } from "kernlet";
import { beforeAll, expect, inject, test } from "vitest";
import demo from "../../demo/package.json" with { type: "json" };
import { emptyProject, run, runAsTyped } from "../src/project.ts";
import { blocksOf, firstExample } from "../src/readme.ts";
import { published, readPage, root } from "../src/workspace.ts";
import { expectWorkingCommand } from "./command.ts";
import { expectExampleHolds, typeCheck } from "./examples.ts";
import { pixels } from "./hosts/app/input.js";
import { summarize } from "./hosts/app/report.js";
import { expectClose, htmlFor, TWO } from "./hosts/app.ts";
import { startForTest } from "./hosts/processes.ts";
import { isolation, scripts } from "./hosts/recipes.ts";
import tools from "./hosts/tools.json" with { type: "json" };
import { filesIn, proxyTo, visit } from "./hosts/visit.ts";
import { addModel } from "./model.ts";

let project = "";
let inNode = [];
const path = (name) => join(project, name);
const reporting = (script, how) =>
  `${script}import { post, summarize } from "../report.js";\n${how}(summarize(model, outputs));`;

// This installs the checkout's last commit, and not its working tree.
beforeAll(async () => {
  const { vite, webpack, "webpack-cli": cli } = tools;
  const devDependencies = { vite, webpack, "webpack-cli": cli, sharp: demo.dependencies.sharp };
  project = await emptyProject(inject("scratch"), { devDependencies });
  const [install] = blocksOf(readPage("docs/installing.md"), "sh");
  await runAsTyped(project, install.replace("URL", pathToFileURL(root).href));
  await cp(new URL("hosts/app", import.meta.url), project, { recursive: true });
  await addModel(project);
  await cp(path("model.tflite"), path("public/model.tflite"));
  await cp(path("input.js"), path("src/input.js"));
  await writeFile(path("src/index.js"), reporting(scripts["src/index.js"], "post"));
  await writeFile(path("index.html"), htmlFor("/src/index.js"));
  const model = await loadModel(path("model.tflite"));
  inNode = summarize(model, model.runSync([pixels])).values;
});

function expectResults({ threads, values }) {
  expect(threads).toBe(TWO);
  expectClose(values, inNode);
}

test("the root offers what the package kernlet does", async () => {
  const { name, exports, sideEffects, engines } = published.find((item) => item.name === "kernlet");
  const manifest = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
  expect(manifest).toMatchObject({ name, exports, sideEffects, engines });
});

test("the command works", () => expectWorkingCommand(project));

test("the README's example holds, and its types resolve in Node and in a bundler", async () => {
  const example = firstExample(readPage("README.md"));
  await expectExampleHolds(project, example);
  // sharp's types need Node's, and Kernlet's must do without.
  const withoutSharp = example.code
    .replace(/^import sharp .*/m, "")
    .replace(/await sharp\(.*/, "{ data: new Uint8Array(), info: { width: 1, height: 1 } };");
  const typed = `${withoutSharp}\n// @ts-expect-error\nmodel.inputs[0].dtype = 1;`;
  for (const module of ["NodeNext", "Preserve"]) expect(await typeCheck(project, typed, { module })).toBe("");
});

test("Node runs a model in a worker, on threads", async () => {
  await writeFile(path("src/server.js"), reporting(scripts["server.js"], "((x) => console.log(JSON.stringify(x)))"));
  expectResults(JSON.parse(await run(project, "node", "src/server.js")));
});

test.each([
  [
    "Vite's dev server",
    async () => {
      const vite = startForTest(project, path("node_modules/.bin/vite"), ["--host", "127.0.0.1"]);
      return proxyTo((await vite.waitForOutput(/http:\/\/127\.0\.0\.1:\d+(?=\/)/))[0]);
    },
  ],
  [
    "Vite's build",
    async () => {
      await runAsTyped(project, "env -u NODE_ENV vite build");
      return filesIn(path("dist"));
    },
  ],
  [
    "webpack's build",
    async () => {
      await runAsTyped(project, "env -u NODE_ENV webpack --output-path public");
      await writeFile(path("public/index.html"), htmlFor("/main.js"));
      return filesIn(path("public"));
    },
  ],
])("%s runs a model in a worker, on threads", async (_, serve) => {
  expectResults((await visit("Chromium", await serve(), { headers: isolation })).report);
});
