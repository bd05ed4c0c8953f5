import { access, constants, readFile, stat } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { quote } from "@kernlet/tensor-types";
import { loadGraph, type ModelGraph } from "kernlet";
import { EXIT, Failure, messageOf, stage, wrongUsage } from "../failure.ts";
import { type BundleFile, findBundle } from "./bundle.ts";
import type { ModelFlags } from "./flags.ts";

/** A model's file. */
export interface ModelFile {
  readonly path: string;
  readonly source: URL | Uint8Array;
  /** Reads it as far as its graph, once. */
  read(): Promise<ModelGraph>;
}

/** A pipe can be read only once. Any other file stays where it is, with its external data beside it. */
async function sourceOf(path: string): Promise<ModelFile["source"]> {
  if (!(await stat(path)).isFile()) return readFile(path);
  await access(path, constants.R_OK);
  return pathToFileURL(path);
}

function modelFileOf(path: string, source: ModelFile["source"]): ModelFile {
  let reading: Promise<ModelGraph> | undefined;
  return { path, source, read: () => (reading ??= stage(EXIT.badModel, quote(path), () => loadGraph(source))) };
}

/** The error for a command line that must name one of a bundle's models. */
export function mustPick({ path, bundle }: BundleFile, problem: string, code?: string): Failure {
  if (bundle.models.length === 0) return new Failure(EXIT.badModel, "InvalidModel", `${quote(path)} holds no models`);
  return wrongUsage(`${problem}; --model takes ${bundle.models.map(quote).join(", ")}`, code);
}

/** A bundle's model of that name, whose extension may be left out, or without a name its only one. */
export async function pickModel(file: BundleFile, name?: string): Promise<ModelFile> {
  const { models, read } = file.bundle;
  if (name === undefined && models.length !== 1) throw mustPick(file, `the bundle has ${models.length} models`);
  const own = models.find((own) => name === undefined || own === name || own.replace(/\.\w+$/, "") === name);
  if (own === undefined) throw mustPick(file, `the bundle has no model ${quote(String(name))}`, "NameNotFound");
  return modelFileOf(`${file.path}/${own}`, await stage(EXIT.badModel, quote(file.path), () => read(own)));
}

/** Finds a model's file, or the model that the flags name in a bundle, or else a whole bundle. */
export async function findFile(path: string, { model }: ModelFlags): Promise<ModelFile | BundleFile> {
  const source = await sourceOf(path).catch((error: unknown) => {
    throw new Failure(EXIT.badModel, "LoadFailed", `cannot read ${quote(path)}: ${messageOf(error)}`);
  });
  const bundle = await findBundle(path, source);
  if (model === undefined) return bundle ?? modelFileOf(path, source);
  if (bundle) return pickModel(bundle, model);
  throw wrongUsage(`--model is for a .task bundle, and ${quote(path)} is none`);
}

/** Finds one model, also in a bundle. */
export async function findModelFile(path: string, flags: ModelFlags): Promise<ModelFile> {
  const file = await findFile(path, flags);
  return "bundle" in file ? pickModel(file) : file;
}
