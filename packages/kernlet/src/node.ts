import { readFile } from "node:fs/promises";
import type { Model } from "@kernlet/runtime";
import { type LoadOptions, load } from "./load.ts";
import { download, type ModelSource, unreadable } from "./source.ts";

export * from "./api.ts";

async function read(source: ModelSource): Promise<Uint8Array> {
  const place =
    typeof source === "string" && /^(https?|file|data|blob):/i.test(source) && URL.canParse(source)
      ? new URL(source)
      : source;
  if (typeof place !== "string" && !(place instanceof URL && place.protocol === "file:")) return download(place);
  try {
    return await readFile(place);
  } catch (error) {
    throw unreadable(source, error);
  }
}

/** The Node form of `loadModel`, which also reads paths and `file:` URLs. */
export function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  return load({ read }, source, options);
}
