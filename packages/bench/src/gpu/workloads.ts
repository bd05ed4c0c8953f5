import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { quote, type Tensor } from "@kernlet/tensor-types";
import { loadModel, type TensorInfo } from "kernlet";
import { firstMismatch, type ModelCase } from "../corpus.ts";
import { noise } from "../generated/noise.ts";
import { distanceOf, MOST_DISTANCE } from "../language/distance.ts";
import type { Entrant } from "../speed/race.ts";
import type { GpuJob } from "./gpu-race.ts";

/** A row of the table: a model, and how its results are checked. */
export interface Workload {
  readonly name: string;
  job(): Promise<Omit<GpuJob, "isTimed" | "threads">>;
  /** Says how a runtime's outputs are wrong, if they are. `other` is the runtime beside it. */
  mismatch(entrant: Entrant, other?: Entrant): string | undefined;
}

/** A model case, which is checked against the outputs that it records. */
export function workloadOfCase(testCase: ModelCase): Workload {
  const { name, model, runs, folder } = testCase;
  const format = existsSync(join(folder, "model.onnx")) ? "onnx" : "tflite";
  return {
    name,
    job: async () => ({ model, format, inputs: runs.map((run) => run.inputs.map(({ tensor }) => tensor)) }),
    mismatch: ({ replays }) => firstMismatch(testCase, replays),
  };
}

function madeUp({ name, dtype, shape }: TensorInfo, seed: number): Tensor {
  if (dtype !== "float32" || shape.includes(-1, 1)) {
    throw new Error(
      `the input ${quote(name)} is not float32 with only its batch open: make a model case, or use --language`,
    );
  }
  return noise(shape.map(Math.abs), seed);
}

function disagreement({ replays }: Entrant, other?: Entrant): string | undefined {
  if (!other) return "the peer cannot run the model, so there is nothing to check it against";
  const [[wanted]] = other.replays;
  const distances = replays.flatMap(([outputs]) =>
    outputs.map(({ tensor }, i) => distanceOf(tensor, wanted[i].tensor)),
  );
  const distance = Math.max(...distances);
  return distance <= MOST_DISTANCE ? undefined : `its result is ${distance} of its length from that of ${other.label}`;
}

/** An ONNX file with made-up inputs, on which the two runtimes are checked against each other. */
export function workloadOfFile(path: string, isLanguage: boolean): Workload {
  return {
    name: basename(path, ".onnx"),
    async job() {
      const model = await readFile(path);
      const { inputs, outputs, dispose } = await loadModel(model);
      dispose();
      return isLanguage
        ? { model, format: "onnx", inputs: [[]], language: { inputs, outputs } }
        : { model, format: "onnx", inputs: [inputs.map(madeUp)] };
    },
    mismatch: disagreement,
  };
}
