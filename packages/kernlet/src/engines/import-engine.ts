import type { FileFormat } from "@kernlet/graph/files";
import { KernletError } from "@kernlet/tensor-types";
import type { Engine } from "./engine.ts";

/** Loads a format's code when it is first needed. Bundlers make a chunk of each. */
export async function importEngine(format: FileFormat): Promise<Engine> {
  try {
    return (await (format === "onnx" ? import("./onnx.ts") : import("./tflite.ts"))).engine;
  } catch (cause) {
    const remedy = 'Where a host has no import(), take loadModel from "kernlet/static"';
    throw new KernletError("LoadFailed", `cannot load the code for .${format} files: ${cause}. ${remedy}`, { cause });
  }
}
