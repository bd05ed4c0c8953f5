import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NODE } from "../machine.ts";
import { requireOnnxRuntimeNode } from "../native/onnxruntime-node.ts";
import { type Column, type Measured, measureEach, type Table } from "../report.ts";
import { labelOf } from "../runtimes/onnxruntime.ts";
import { NATIVE_PEERS } from "../runtimes/session.ts";
import type { StoredWorkload } from "../workloads.ts";
import { compareStartups, type StartupFigure } from "./startup-table.ts";
import { runTrial } from "./trial.ts";

type Figure = StartupFigure | "coldMs" | "stallMs";

const COLUMNS: readonly Column<Figure>[] = [
  { figure: "loadMs", beside: "peerLoadMs", title: "loaded model ms" },
  { figure: "loadRatio", title: "loaded sooner", isRatio: true },
  { figure: "kernletMs", beside: "peerMs", title: "first result ms" },
  { figure: "ratio", title: "result sooner", isRatio: true },
  { figure: "kernletMb", beside: "peerMb", title: "peak memory MiB" },
  { figure: "coldMs", title: "empty cache: first result ms" },
  { figure: "stallMs", title: "longest stall ms" },
];

async function measure(workload: StoredWorkload, threads: number, peer?: string): Promise<Measured<Figure>> {
  const prepared = await workload.prepare();
  const cache = await mkdtemp(join(tmpdir(), "kernlet-bench-"));
  try {
    const trial = { modelFile: workload.path, inputs: prepared.job.inputs[0], threads, cache, peer };
    // This fills the cache for the other trials.
    const cold = await runTrial({ ...trial, runtime: "kernlet-native", watchesStalls: true });
    const wrong = prepared.mismatch([[cold.outputs]]);
    if (wrong) throw new Error(`the first result is wrong: ${wrong}`);
    const warm = await compareStartups(trial, prepared, "kernlet-native", [NATIVE_PEERS.onnx], NATIVE_PEERS.onnx);
    return { ...warm, figures: { ...warm.figures, coldMs: cold.ms, stallMs: cold.stallMs } };
  } finally {
    await rm(cache, { recursive: true, force: true });
  }
}

/** Start-up as native code: with a warm cache beside the onnxruntime-node in the folder `peer`, and with an empty one. */
export function nativeStartupTable(
  workloads: readonly StoredWorkload[],
  threads: number,
  peer?: string,
): Table<Figure> {
  const label = labelOf(requireOnnxRuntimeNode(peer));
  const rows = measureEach(workloads, async (workload) => {
    const row = await measure(workload, threads, peer);
    return { ...row, peer: row.peer && label };
  });
  return { host: `Start-up in ${NODE}, native code`, threads, columns: COLUMNS, rows };
}
