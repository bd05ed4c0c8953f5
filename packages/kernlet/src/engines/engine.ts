import { compileWith, type NewRegistry, whyDeferred } from "@kernlet/compiler/core";
import type { Graph } from "@kernlet/graph";
import type { FileFormat } from "@kernlet/graph/files";
import { type CompiledModel, disposer, instantiate, type ThreadPool } from "@kernlet/runtime";
import { untilAborted } from "../abort.ts";
import type { OpenDevice } from "../devices/device.ts";
import { ModelFiles, type OpenOnDisk, type Reader } from "../files/model-files.ts";
import type { Supply } from "../files/supply.ts";
import type { Model, ModelGraph } from "../model.ts";
import type { DeviceLoadOptions } from "../options.ts";
import { explainRefusalsInRuns } from "../refusal.ts";
import { checkTypes } from "../stated-types.ts";
import { importing } from "./importing.ts";

type Options = Omit<DeviceLoadOptions, "worker">;

/** What a model is built with, beside its files. Threads are only for WebAssembly. */
export interface Means {
  readonly open?: OpenOnDisk;
  readonly pool?: ThreadPool;
  readonly device?: OpenDevice;
}

/** All the code that it takes to run the files of one format. */
export interface Engine {
  read(supply: Supply, open?: OpenOnDisk): Promise<Omit<ModelGraph, "format">>;
  build(supply: Supply, options: Options, means: Means): Promise<Model>;
}

export type FindEngine = (format: FileFormat) => Engine | Promise<Engine>;

/** Gives a format's operators, or at least those with these names. */
type FindOperators = (names: ReadonlySet<string>) => NewRegistry | Promise<NewRegistry>;

function operatorsIn({ subgraphs }: Graph): Set<string> {
  return new Set(subgraphs.flatMap(({ nodes }) => nodes.map(({ operator }) => operator)));
}

/** A model that compiles more later goes on reading its files, which the caller may change. Others need no copy. */
async function compileFiles(
  files: ModelFiles,
  findOperators: FindOperators,
  { customOps, memoryLimit, seed, shapes, signal }: Options,
  { pool, device }: Means,
): Promise<CompiledModel> {
  const seeds = { seed, fallbackSeed: Math.floor(Math.random() * Number.MAX_SAFE_INTEGER) };
  const settings = { customOps, memoryLimit, shapes, sharedMemory: pool !== undefined, ...device?.settings };
  const graph = await files.graph(seeds);
  const operators = await untilAborted(
    importing(() => findOperators(operatorsIn(graph))),
    signal,
  );
  const compiled = compileWith(operators, graph, settings);
  return whyDeferred(compiled) && files.own() ? compileWith(operators, await files.graph(seeds), settings) : compiled;
}

/** Declared out here, since a closure made beside the files would keep their bytes alive. */
function alsoClosing(dispose: () => void, close: () => void): ReturnType<typeof disposer> {
  return disposer(() => {
    dispose();
    close();
  });
}

async function build(files: ModelFiles, find: FindOperators, options: Options, means: Means): Promise<Model> {
  const { pool, device } = means;
  const compiled = await compileFiles(files, find, options, means);
  checkTypes(compiled.main, options.types);
  const metadata = await files.metadata();
  const model = (device ? await device.instantiate(compiled, options) : instantiate(compiled, options, pool)) as Model;
  if (whyDeferred(compiled)) {
    if (!device) explainRefusalsInRuns(model);
    Object.assign(model, alsoClosing(model.dispose, files.close));
  } else files.close();
  return Object.assign(model, { metadata, device: device?.name ?? "wasm" });
}

async function read(files: ModelFiles): ReturnType<Engine["read"]> {
  const [graph, metadata] = [await files.graph({}), await files.metadata()];
  return { graph, metadata, fileBytes: files.length, ...disposer(files.close) };
}

async function closingOnError<T>(files: ModelFiles, use: (files: ModelFiles) => Promise<T>): Promise<T> {
  try {
    return await use(files);
  } catch (error) {
    files.close();
    throw error;
  }
}

/** Joins a reader and the operators that it writes with the compiler and the runtime. */
export function engineOf(reader: Reader, findOperators: FindOperators): Engine {
  return {
    read: (supply, open) => closingOnError(new ModelFiles(reader, supply, open), read),
    build: (supply, options, means) =>
      closingOnError(new ModelFiles(reader, supply, means.open), (files) =>
        build(files, findOperators, options, means),
      ),
  };
}
