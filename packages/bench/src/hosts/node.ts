import { readFile } from "node:fs/promises";
import { NODE } from "../machine.ts";
import { loadInKernlet } from "../runtimes/kernlet.ts";
import { liteRtFile, startLiteRtInNode } from "../runtimes/litert-node.ts";
import { onnxRuntimeOf } from "../runtimes/onnxruntime.ts";
import { type Host, type HostOptions, startRacing } from "./host.ts";

/** Runs both runtimes in this process. */
export async function openNode(options: HostOptions): Promise<Host> {
  const race = await startRacing(options, {
    kernlet: loadInKernlet,
    readLiteRtFile: (name) => readFile(liteRtFile(name)),
    startLiteRt: startLiteRtInNode,
    startOnnxRuntime: async () => onnxRuntimeOf(await import("onnxruntime-web")),
  });
  return { name: NODE, race, close: async () => {} };
}
