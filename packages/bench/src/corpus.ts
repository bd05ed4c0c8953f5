import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Case, compareOutputs, loadCases } from "@kernlet/conformance";
import { quote } from "@kernlet/tensor-types";
import type { Format } from "./runtimes/session.ts";
import type { Replay } from "./speed/race.ts";

/** The models that the headline figures are taken over. */
export const SUITES: Readonly<Record<"float" | "quantized" | "onnx", readonly string[]>> = {
  float: [
    "blazeface-short-range",
    "blazeface-full-range-sparse",
    "face-landmark",
    "hand-landmark-lite",
    "pose-landmark-lite",
    "selfie-segmentation",
    "deeplab-v3-float",
    "mlperf-resnet8-float",
    "synthetic-mobilenet-v2-float",
    "synthetic-transformer-float",
  ],
  quantized: [
    "mobilenet-v2-int8",
    "mobilenet-v2-uint8",
    "mlperf-visual-wake-words-int8",
    "mlperf-keyword-spotting-int8",
    "synthetic-transformer-hybrid",
  ],
  onnx: [
    "basic-pitch",
    "candy-style-transfer",
    "dtln-stage1",
    "face-antispoof-int8",
    "gtcrn-stream",
    "iris-lightgbm",
    "iris-random-forest",
    "magika",
    "mnist-cntk",
    "openseeface-detection",
    "openwakeword-melspectrogram",
    "paddleocr-v4-detection",
    "paddleocr-v4-recognition",
    "silero-vad-dynamo",
    "silero-vad",
    "squeezenet-float16",
    "ssd-mobilenet-v2-qdq",
    "super-resolution",
    "swift-f0",
    "ultraface-rfb-320",
    "yolov8-nms",
    "yolox-nano",
  ],
};

/** A model case and the folder that it came from. */
export interface ModelCase extends Case {
  readonly folder: string;
}

/** The format of the named models: ONNX if one is such a file, or such a case in `corpus`. */
export function formatOf(models: readonly string[], corpus: string): Format {
  const isOnnx = (model: string): boolean => model.endsWith(".onnx") || existsSync(join(corpus, model, "model.onnx"));
  return models.some(isOnnx) ? "onnx" : "tflite";
}

/** Reads the named model cases, and says what is missing before anything is timed. */
export function readModelCases(corpus: string, names: readonly string[]): ModelCase[] {
  if (!existsSync(corpus)) {
    throw new Error(
      `there is no model corpus at ${quote(corpus)}. The models are not part of this repository: ` +
        "give --corpus a folder of model cases, as packages/conformance/README.md describes them",
    );
  }
  const missing = names.filter((name) => !existsSync(join(corpus, name, "case.json")));
  if (missing.length > 0) throw new Error(`${quote(corpus)} has no model case ${missing.map(quote).join(", ")}`);
  return names.map((name) => {
    const folder = join(corpus, name);
    const [found] = loadCases(folder);
    return { ...found, folder };
  });
}

/** The first way in which a runtime's outputs differ from those that the case records. */
export function firstMismatch({ runs }: Pick<Case, "runs">, replays: readonly Replay[]): string | undefined {
  const compare = (got: Replay[number], run: number): string[] => {
    const { outputs, maps = [] } = runs[run];
    // The peer cannot return maps, so those are left to the conformance run.
    const tensors = got.filter(({ name }) => !maps.some((table) => table.name === name));
    // Both are in the main subgraph's order, and a case need not use the file's names.
    return compareOutputs(
      tensors.map(({ name, tensor }, i) => ({ name: outputs[i]?.name ?? name, tensor })),
      outputs,
    );
  };
  return replays.flatMap((replay) => replay.flatMap(compare)).at(0);
}
