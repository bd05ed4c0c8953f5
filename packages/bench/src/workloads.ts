import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Case } from "@kernlet/conformance";
import { quote, type Tensor } from "@kernlet/tensor-types";
import { loadModel, type TensorInfo } from "kernlet";
import { firstMismatch, type ModelCase } from "./corpus.ts";
import { noise } from "./generated/noise.ts";
import type { GpuJob } from "./gpu/gpu-race.ts";
import { distanceOf, MOST_DISTANCE } from "./language/distance.ts";
import { readerOf } from "./language/engines.ts";
import { sessionOfReader } from "./language/session.ts";
import type { Format } from "./runtimes/session.ts";
import type { Replay } from "./speed/race.ts";

/** A model with its inputs, and the check of its results. */
export interface Prepared {
  readonly job: Omit<GpuJob, "isTimed" | "threads">;
  /** Says how a runtime's outputs are wrong, if they are. */
  mismatch(replays: readonly Replay[]): string | undefined;
}

/** A row of the table. */
export interface Workload {
  readonly name: string;
  prepare(): Promise<Prepared>;
}

/** A workload whose model is in a file, which a fresh process can read. */
export interface StoredWorkload extends Workload {
  readonly path: string;
}

/** A model that is checked against the outputs that its runs record. */
export function workloadOfRuns(testCase: Case, format: Format = "tflite"): Workload {
  const { name, model, runs } = testCase;
  const inputs = runs.map((run) => run.inputs.map(({ tensor }) => tensor));
  const mismatch: Prepared["mismatch"] = (replays) => firstMismatch(testCase, replays);
  return { name, prepare: async () => ({ job: { model, format, inputs }, mismatch }) };
}

/** The same for a model case in a corpus. */
export function workloadOfCase(testCase: ModelCase): StoredWorkload {
  const format = existsSync(join(testCase.folder, "model.onnx")) ? "onnx" : "tflite";
  return { ...workloadOfRuns(testCase, format), path: join(testCase.folder, `model.${format}`) };
}

function madeUp({ name, dtype, shape }: TensorInfo, seed: number): Tensor {
  if (dtype !== "float32" || shape.includes(-1, 1)) {
    throw new Error(
      `the input ${quote(name)} is not float32 with only its batch open: make a model case, or use --language`,
    );
  }
  return noise(shape.map(Math.abs), seed);
}

function nearTo(wanted: readonly Tensor[]): Prepared["mismatch"] {
  return (replays) => {
    const distances = replays.flatMap(([outputs]) => outputs.map(({ tensor }, i) => distanceOf(tensor, wanted[i])));
    const distance = Math.max(...distances);
    return distance <= MOST_DISTANCE
      ? undefined
      : `its result is ${distance.toPrecision(3)} of its length from WebAssembly's`;
  };
}

async function prepareFile(path: string, isLanguage: boolean): Promise<Prepared> {
  const bytes = await readFile(path);
  using model = await loadModel(bytes);
  const file = { model: bytes, format: "onnx" } as const;
  if (isLanguage) {
    const language = { inputs: model.inputs, outputs: model.outputs };
    const session = await sessionOfReader("Kernlet", readerOf(model), language, () => {});
    return { job: { ...file, inputs: [[]], language }, mismatch: nearTo(await session.run([])) };
  }
  const inputs = model.inputs.map(madeUp);
  const outputs = model.runSync(inputs);
  return { job: { ...file, inputs: [inputs] }, mismatch: nearTo(model.outputs.map(({ name }) => outputs[name])) };
}

/** An ONNX file with made-up inputs. Both runtimes are checked against Kernlet's WebAssembly, so that a wrong peer is known as such. */
export function workloadOfFile(path: string, isLanguage: boolean): StoredWorkload {
  return { name: basename(path, ".onnx"), path, prepare: () => prepareFile(path, isLanguage) };
}
