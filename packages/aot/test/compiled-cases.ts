import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { loadCases, readKnownFailures } from "@kernlet/conformance";
import { readOnnx } from "@kernlet/onnx";
import { readTflite } from "@kernlet/tflite";

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const known = readKnownFailures();
const shapesOf = ({ inputs }) => `${inputs.map(({ tensor }) => `[${tensor.shape}]`)}`;

/** A case without the runs that follow a change of input shapes. */
function atOneShape(testCase) {
  const change = testCase.runs.findIndex((run) => shapesOf(run) !== shapesOf(testCase.runs[0]));
  return change < 0 ? testCase : { ...testCase, runs: testCase.runs.slice(0, change) };
}

export const operatorCases = [...loadCases(pathTo("../../conformance/cases"))]
  .filter(({ name, why }) => why === undefined && !known.has(name))
  .map(atOneShape);

const onnx = [...loadCases(pathTo("../../conformance/onnx-cases"))].filter(
  ({ name, why }) => why === undefined && !known.has(name),
);
const onnxModels = new Set(onnx.map(({ model }) => model));

/** The ONNX cases of the kernels that no `.tflite` case reaches. */
export const transformerCases = onnx
  .filter(({ name }) => /Attention|MatMulNBits|LayerNormalization/.test(name))
  .map(atOneShape);

/** Whole models are other people's files, so they are tested only where `KERNLET_MODELS` names a folder of them. */
const models = process.env.KERNLET_MODELS;
export const modelCases = models && existsSync(models) ? [...loadCases(models)].map(atOneShape) : [];

/** Compiles a case's model for the shapes of its first run, or gives the `refusal`. */
export function compileCase({ model, runs: [{ inputs }] }, compileTo, options = {}) {
  const shapes = Object.fromEntries(inputs.map(({ name, tensor }) => [name, tensor.shape]));
  try {
    return compileTo((onnxModels.has(model) ? readOnnx : readTflite)(model), { ...options, shapes });
  } catch (error) {
    if (error.code !== "Unsupported") throw error;
    return { refusal: error.message };
  }
}
