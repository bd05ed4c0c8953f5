import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { attribute, externalAdder, unaryOnnx } from "../../onnx/test/build-model.ts";
import { buildMetadata, colorClassifier, fileList, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { addModel } from "./model.ts";

/** A subgraph from `x` to `y`, through one operator that gets `x` as each of its inputs. */
function single(operator, arity, type) {
  const tensors = ["x", "y"].map((name) => ({ name, shape: [3], ...type }));
  return {
    tensors,
    operators: [{ name: operator, inputs: Array(arity).fill(0), outputs: [1] }],
    inputs: [0],
    outputs: [1],
  };
}

/** The models that the manual's examples load. Those of the last release load them too, so add rather than change. */
const models = {
  double: { subgraphs: [single("ADD", 2)] },
  "double-any": { subgraphs: [single("ADD", 2, { shapeSignature: [-1] })] },
  "double-int8": { subgraphs: [single("ADD", 2, { type: "int8", quantization: { scale: [0.5], zeroPoint: [-10] } })] },
  arithmetic: {
    subgraphs: [single("ADD", 2), single("MUL", 2)],
    signatures: ["double", "square"].map((key, subgraph) => ({
      key,
      subgraph,
      inputs: { value: 0 },
      outputs: { result: 1 },
    })),
  },
  "one-second": { subgraphs: [single("ADD", 2, { shape: [1, 16000] })] },
  total: { subgraphs: runningTotal("total") },
  sort: { subgraphs: [single("custom:Sort", 1)] },
  cube: { subgraphs: [single("custom:Cube", 1)] },
};

export async function addManualModels(project) {
  for (const [name, model] of Object.entries(models))
    await writeFile(join(project, `${name}.tflite`), buildModel(model));
  await writeFile(join(project, "add.onnx"), externalAdder("add.onnx_data"));
  await writeFile(join(project, "add.onnx_data"), Float32Array.of(10, 20));
  await writeFile(join(project, "scale.onnx"), unaryOnnx("my.domain.Scale", [3], { gain: attribute.float(10) }));
  await addModel(project);
  await writeFile(join(project, "colors.tflite"), colorClassifier());
  const tokenizer = [6, "\\W+", fileList({ "words.txt": 5 })];
  const reviews = withMetadata(
    { subgraphs: [single("ADD", 2, { type: "int32", shape: [1, 6] })] },
    buildMetadata([{ units: [tokenizer] }], [{}]),
    zip({ "words.txt": "<PAD>\n<START>\n<UNKNOWN>\na\ngood\n" }),
  );
  await writeFile(join(project, "reviews.tflite"), reviews);
}
