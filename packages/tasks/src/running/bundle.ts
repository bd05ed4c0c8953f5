import { KernletError, quote } from "@kernlet/tensor-types";
import { Archive } from "@kernlet/tflite/archive";
import { familyOf } from "../families/read-answer.ts";
import type { RunnableModel } from "./frame.ts";
import { FOLLOWERS, type Landmarker } from "./landmarker.ts";

type Disposable = RunnableModel & { dispose(): void };

/** A MediaPipe `.task` file: a zip archive of models and their data. */
export interface Bundle<Model extends Disposable = Disposable> {
  /** Every file's name. One in a bundle within this one is `outer.task/inner.tflite`. */
  readonly files: readonly string[];
  /** The names of the files that are models. */
  readonly models: readonly string[];
  /** Gives a copy of a file. */
  read(name: string): Promise<Uint8Array>;
  /** Loads a model, or gives the one that has been loaded. It ends with the bundle. */
  load(name: string): Promise<Model>;
  /** Finds the detector and the landmark model that `recognize` runs. It rejects with `NameNotFound` if there are none. */
  landmarker(): Promise<Landmarker>;
  /** Disposes of the models that have been loaded. */
  dispose(): void;
}

/** The most that a file in a bundle may unpack to, and all the bundles within it together. */
const MOST_UNPACKED = 2 ** 30;
const MOST_FILES = 1024;

async function orInvalid<Result>(what: string, read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (cause) {
    throw new KernletError("InvalidModel", `cannot read ${what}: ${(cause as Error).message}`, { cause });
  }
}

/** How to read each file, by its name. Bundles nest one level deep. */
async function listFiles(bytes: Uint8Array, prefix = ""): Promise<[string, () => Promise<Uint8Array>][]> {
  const archive = new Archive(bytes, MOST_UNPACKED);
  const files: Awaited<ReturnType<typeof listFiles>> = [];
  for (const name of await orInvalid(prefix ? quote(prefix.slice(0, -1)) : "the bundle", () => archive.names())) {
    const read = (from: Archive): Promise<Uint8Array> => orInvalid(quote(prefix + name), () => from.read(name));
    if (!prefix && /\.task$/i.test(name)) files.push(...(await listFiles(await read(archive), `${name}/`)));
    else if (!name.endsWith("/")) files.push([prefix + name, () => read(new Archive(bytes, MOST_UNPACKED))]);
    if (files.length > MOST_FILES) throw new KernletError("LimitExceeded", `a bundle may hold ${MOST_FILES} files`);
  }
  return files;
}

async function landmarkerIn({ models, load }: Pick<Bundle, "models" | "load">): Promise<Landmarker> {
  const byFamily = new Map<string | undefined, RunnableModel>();
  for (const name of models) {
    const model = await load(name);
    byFamily.set(familyOf(model), model);
    for (const pair of Object.entries(FOLLOWERS)) {
      const [detector, landmarks] = pair.map((family) => byFamily.get(family));
      if (detector && landmarks) return { detector, landmarks };
    }
  }
  const held = models.map(quote).join(", ") || "none";
  throw new KernletError(
    "NameNotFound",
    `the bundle has no detector with a landmark model. Load one of its models: ${held}`,
  );
}

/**
 * Opens a bundle, whose bytes must not change afterwards.
 * @param loadModel Loads one of its models.
 * @throws `InvalidModel` if it is no zip archive.
 */
export async function openBundle<Model extends Disposable>(
  bytes: Uint8Array,
  loadModel: (bytes: Uint8Array) => Promise<Model>,
): Promise<Bundle<Model>> {
  // A model can end in an archive of its own.
  if (String.fromCharCode(...bytes.subarray(4, 8)) === "TFL3") {
    throw new KernletError("InvalidModel", "the file is a .tflite model and no bundle: give it to loadModel");
  }
  const readers = new Map(await listFiles(bytes));
  const files = [...readers.keys()];
  const models = files.filter((name) => /\.(tflite|onnx)$/i.test(name));
  const loaded = new Map<string, Promise<Model>>();
  const ready = new Set<Model>();
  let isDisposed = false;
  let pair: Promise<Landmarker> | undefined;
  const checkAlive = (): void => {
    if (isDisposed) throw new KernletError("Disposed", "the bundle has been disposed");
  };
  const read = async (name: string): Promise<Uint8Array> => {
    checkAlive();
    const reader = readers.get(name);
    if (reader) return reader();
    throw new KernletError(
      "NameNotFound",
      `the bundle has no file ${quote(String(name))}, only ${files.map(quote).join(", ")}`,
    );
  };
  const loadAnew = async (name: string): Promise<Model> => {
    const model = await loadModel(await read(name));
    if (isDisposed) model.dispose();
    checkAlive();
    ready.add(model);
    return model;
  };
  const load = (name: string): Promise<Model> => {
    const loading = loaded.get(name) ?? loadAnew(name);
    loaded.set(name, loading);
    loading.catch(() => loaded.delete(name));
    return loading;
  };
  return {
    files,
    models,
    read,
    load,
    landmarker() {
      pair ??= landmarkerIn({ models, load });
      pair.catch(() => (pair = undefined));
      return pair;
    },
    dispose() {
      isDisposed = true;
      for (const model of ready) model.dispose();
      for (const list of [ready, loaded, readers]) list.clear();
    },
  };
}
