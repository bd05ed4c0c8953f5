// Two projects with the same libraries and programs: one on ONNX Runtime, and one that follows the manual's override.
import { cp, mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { emptyProject, run, runAsTyped } from "../../src/project.ts";
import { blocksOf } from "../../src/readme.ts";
import { readPage, root } from "../../src/workspace.ts";
import tools from "../hosts/tools.json" with { type: "json" };
import { models } from "./hub.ts";
import libraries from "./libraries.json" with { type: "json" };

const page = readPage("docs/onnxruntime.md");
const [vendorLines, overrideLines] = blocksOf(page, "sh");

/** The page's scripts, by the file name in their first line. */
export const scripts = Object.fromEntries(blocksOf(page, "js").map((code) => [/^\/\/ (.*)/.exec(code)[1], code]));

/** onnxruntime-node's install script would download its libraries for CUDA. */
const NPM = "export npm_config_ignore_scripts=true npm_config_prefer_offline=true npm_config_audit=false";

/** The page's first line would build the checkout again, under the other checks. */
const vendor = vendorLines.replace(/^npx .* vendor /, `INIT_CWD=. node "${root}/packages/packaging/dist/vendor.js" `);

async function install(scratch: string, lines: string, packages: Record<string, string>): Promise<string> {
  const project = await emptyProject(scratch);
  const names = Object.entries(packages).map((pair) => pair.join("@"));
  await runAsTyped(project, `${NPM}\n${lines}\nnpm install ${names.join(" ")}`);
  await cp(new URL("programs", import.meta.url), project, { recursive: true });
  for (const [name, code] of Object.entries(scripts)) await writeFile(join(project, name), code);
  // transformers.js looks for a model in its own folder before it asks the hub.
  await mkdir(models, { recursive: true });
  const copies = await run(project, "npm", "ls", "--parseable", "@huggingface/transformers");
  for (const copy of copies.trim().split("\n")) await symlink(models, join(copy, "models"));
  return project;
}

/** The projects' folders. */
export interface Projects {
  /** It has Kernlet and the bundlers too, for the alias. */
  readonly stock: string;
  readonly swapped: string;
}

export async function installProjects(scratch: string): Promise<Projects> {
  const bundlers = Object.fromEntries(["vite", "webpack", "webpack-cli"].map((name) => [name, tools[name]]));
  return {
    stock: await install(scratch, vendor, { ...libraries, ...bundlers }),
    swapped: await install(scratch, vendor + overrideLines, libraries),
  };
}

/** Runs a module in a project, and gives the JSON that it prints last. */
export async function outputOf(project: string, ...args: string[]) {
  return JSON.parse((await run(project, process.execPath, ...args)).trim().split("\n").at(-1));
}
