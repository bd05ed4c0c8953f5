// `pnpm record-release [CHECKOUT]` writes down what a built checkout offers, by default this one. The check
// `last-release` holds later commits to that.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { loadCases } from "@kernlet/conformance";
import { run } from "./project.ts";
import { examplesOf } from "./readme.ts";
import { commandsOf, type Exports, exportsOf } from "./surface.ts";
import { pagesOf, readPackages, readPage, root } from "./workspace.ts";

/** Between them, these have packed weights, run-time checks, state, control flow and most host functions. */
const STORED_CASES = [
  "CONV_2D/float32-same-relu-1",
  "GATHER/string-rank1-1",
  "CALL_ONCE/float32-plain-1",
  "IF/float32-nested-1",
  "WHILE/float32-plain-1",
  "HASHTABLE_FIND/string-rank1-1",
  "HASHTABLE_SIZE/int64-size-1",
  "LSH_PROJECTION/int32-dense-1",
  "NON_MAX_SUPPRESSION_V4/float32-plain-1",
  "TFLite_Detection_PostProcess/float32-fast-1",
];

const checkout = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? root);
const command = join(checkout, "packages/cli/dist/main.js");
const record = join(root, "packages/packaging/last-release");

async function entries(): Promise<Record<string, Exports>> {
  const found: Record<string, Exports> = {};
  for (const { name, folder, exports = {} } of readPackages(checkout).filter((item) => !item.private)) {
    for (const [path, target] of Object.entries(exports)) {
      const { types, default: script } = target as { types?: string; default: string };
      if (types) found[name + path.slice(1)] = await exportsOf(join(folder, script), join(folder, types));
    }
  }
  return found;
}

function examples(): string {
  const blocksOn = (page: string): string[] =>
    examplesOf(readPage(page, checkout)).map(({ code }, i) => `## ${page}, ${i + 1}\n\n\`\`\`ts\n${code}\`\`\`\n`);
  return ["# The examples of the last release\n", ...pagesOf(checkout).flatMap(blocksOn)].join("\n");
}

/** The first output of each format is kept for good, since every later loader must open it. */
async function storeCompiled(): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "kernlet-record-"));
  const cases = loadCases(join(checkout, "packages/conformance/cases"), (name) => STORED_CASES.includes(name));
  for (const { name, model } of cases) {
    writeFileSync(join(scratch, "model.tflite"), model);
    await run(scratch, process.execPath, command, "compile", "model.tflite", "--out", "out");
    const format = readFileSync(join(scratch, "out/model.bin")).readUInt32LE(4);
    const folder = join(record, "compiled", `format-${format}`, name);
    if (existsSync(folder)) continue;
    for (const file of ["model.bin", "model.wasm"]) cpSync(join(scratch, "out", file), join(folder, file));
  }
  rmSync(scratch, { recursive: true });
}

mkdirSync(record, { recursive: true });
const surface = { entries: await entries(), commands: await commandsOf(command) };
// With a line for each list, the file stays short.
const json = JSON.stringify(surface, undefined, 2).replace(/\[[^\]]*\]/g, (list) => JSON.stringify(JSON.parse(list)));
writeFileSync(join(record, "surface.json"), `${json}\n`);
writeFileSync(join(record, "examples.md"), examples());
await storeCompiled();
