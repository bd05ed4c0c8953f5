// Gets real models into a cache folder, laid out as transformers.js reads them.
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../../src/project.ts";
import { root } from "../../src/workspace.ts";
import type { RealModel } from "./catalog.ts";

const { HF_ENDPOINT = "https://huggingface.co", KERNLET_MODEL_CACHE = "out/models", KERNLET_PYTHON } = process.env;
/** Only then may a model be exported or converted, which takes Python and gigabytes. */
const isAskedFor = process.env.KERNLET_REAL_MODELS !== undefined;
const SUFFIXES = { fp32: "", q8: "_quantized" };
const SETTINGS = ["config.json", "tokenizer.json", "tokenizer_config.json"];

/** The folder that holds each model under its name. */
export const models = resolve(root, KERNLET_MODEL_CACHE, "hub");

/** The hub did not answer, or failed. */
class Unreachable extends Error {}

/** Whether the hub has a file. It appears in the cache whole or not at all. */
async function download(name: string, file: string): Promise<boolean> {
  const path = join(models, name, file);
  if (existsSync(path)) return true;
  await mkdir(dirname(path), { recursive: true });
  try {
    const response = await fetch(`${HF_ENDPOINT}/${name}/resolve/main/${file}`, {
      signal: AbortSignal.timeout(300_000),
    });
    if (response.status === 403 || response.status === 404) return false;
    if (!response.ok) throw new Error(`status ${response.status}`);
    await writeFile(`${path}.partial`, response.body);
  } catch (cause) {
    throw new Unreachable(`the hub cannot be reached for ${name}: ${cause.message}`, { cause });
  }
  await rename(`${path}.partial`, path);
  return true;
}

async function demand(name: string, file: string): Promise<void> {
  if (!(await download(name, file))) throw new Unreachable(`the hub does not give ${name}/${file}`);
}

const scriptAt = (name: string): string => fileURLToPath(new URL(`export/${name}`, import.meta.url));

/** Runs a script of `export/`, in an environment that is made when it is first needed. */
async function python(script: string, ...args: string[]): Promise<void> {
  const environment = join(models, "../python");
  const [program, ready] = [KERNLET_PYTHON ?? join(environment, "bin/python"), join(environment, "ready")];
  if (!KERNLET_PYTHON && !existsSync(ready)) {
    await run(root, "python3", "-m", "venv", environment);
    await run(root, program, "-m", "pip", "install", "--quiet", "--requirement", scriptAt("requirements.txt"));
    await writeFile(ready, "");
  }
  await run(root, program, scriptAt(script), ...args);
}

/** Downloads or makes a model's files of one type. */
async function obtain(model: RealModel, dtype: string): Promise<void> {
  const { name, exportAs, graphs = ["model"] } = model;
  const folder = join(models, name);
  if (!exportAs) for (const file of SETTINGS) await demand(name, file);
  for (const graph of graphs) {
    const [whole, file] = ["", SUFFIXES[dtype] ?? `_${dtype}`].map((suffix) => `onnx/${graph}${suffix}.onnx`);
    if (existsSync(join(folder, file))) continue;
    if (exportAs && file === whole) await python("export.py", name, exportAs, folder);
    else if (file === whole || !isAskedFor) await demand(name, file);
    else if (exportAs || !(await download(name, file))) {
      await obtain(model, "fp32");
      await python("convert.py", dtype, join(folder, whole), join(folder, file));
    }
  }
}

/** Where no model was asked for by name, a hub that is out of reach skips the test, with a line that says so. */
export async function obtainOrSkip(model: RealModel, dtype: string, skip: (why: string) => never): Promise<void> {
  try {
    await obtain(model, dtype);
  } catch (error) {
    if (isAskedFor || !(error instanceof Unreachable)) throw error;
    process.stdout.write(`Skipped: ${error.message}\n`);
    skip(error.message);
  }
}
