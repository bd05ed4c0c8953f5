// The entry of the process that startup/trial.ts starts. It imports no part of a runtime before the clock starts.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { peakBytes } from "./peak-memory.ts";
import type { Runtime } from "./runtimes/session.ts";
import { watchStalls } from "./startup/stalls.ts";
import type { Trial, TrialResult } from "./startup/trial.ts";

async function importRuntime(runtime: Exclude<Trial["runtime"], "idle">, { cache, peer }: Trial): Promise<Runtime> {
  switch (runtime) {
    case "kernlet":
      return (await import("./runtimes/kernlet.ts")).loadInKernlet;
    case "kernlet-native":
      return (await import("./runtimes/kernlet.ts")).kernletWithCache(cache);
    case "onnxruntime-web":
      return (await import("./runtimes/onnxruntime.ts")).onnxRuntimeOf(await import("onnxruntime-web"));
    case "onnxruntime-node": {
      const ort = (await import("./native/onnxruntime-node.ts")).requireOnnxRuntimeNode(peer);
      return (await import("./runtimes/onnxruntime.ts")).onnxRuntimeOf(ort, "cpu");
    }
    default:
      return (await import("./runtimes/litert-node.ts")).startLiteRtInNode(runtime);
  }
}

async function measure(trial: Trial): Promise<TrialResult> {
  const { runtime, modelFile, inputs, threads, watchesStalls } = trial;
  if (runtime === "idle") return { loadMs: 0, ms: 0, peakMb: peakBytes() / 2 ** 20, outputs: [] };
  const start = performance.now();
  const load = await importRuntime(runtime, trial);
  const bytes = readFileSync(modelFile);
  const longestStall = watchesStalls ? watchStalls() : undefined;
  const session = await load(bytes, threads);
  const loadMs = performance.now() - start;
  const tensors = await session.run(inputs);
  const ms = performance.now() - start;
  return {
    loadMs,
    ms,
    stallMs: longestStall?.(),
    peakMb: peakBytes() / 2 ** 20,
    outputs: session.outputNames.map((name, index) => ({ name, tensor: tensors[index] })),
  };
}

const [trial] = await once(process, "message");
const reply = await measure(trial).catch((error: unknown) => (error instanceof Error ? error.message : String(error)));
process.send?.(reply, () => process.exit());
