// The entry of the process that startup/trial.ts starts. It imports no part of a runtime before the clock starts.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { peakBytes } from "./peak-memory.ts";
import type { Runtime } from "./runtimes/session.ts";
import type { Peer, Trial, TrialResult } from "./startup/trial.ts";

async function importRuntime(runtime: "kernlet" | Peer): Promise<Runtime> {
  if (runtime === "kernlet") return (await import("./runtimes/kernlet.ts")).loadInKernlet;
  if (runtime !== "onnxruntime-web") return (await import("./runtimes/litert-node.ts")).startLiteRtInNode(runtime);
  return (await import("./runtimes/onnxruntime.ts")).onnxRuntimeOf(await import("onnxruntime-web"));
}

async function measure({ runtime, modelFile, inputs, threads }: Trial): Promise<TrialResult> {
  if (runtime === "idle") return { ms: 0, peakMb: peakBytes() / 2 ** 20, outputs: [] };
  const start = performance.now();
  const load = await importRuntime(runtime);
  const session = await load(readFileSync(modelFile), threads);
  const tensors = await session.run(inputs);
  const ms = performance.now() - start;
  return {
    ms,
    peakMb: peakBytes() / 2 ** 20,
    outputs: session.outputNames.map((name, index) => ({ name, tensor: tensors[index] })),
  };
}

const [trial] = await once(process, "message");
const reply = await measure(trial).catch((error: unknown) => (error instanceof Error ? error.message : String(error)));
process.send?.(reply, () => process.exit());
