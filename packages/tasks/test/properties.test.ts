import { loadModel } from "kernlet";
import { expect, test } from "vitest";
import { block, join, onnxAdder } from "../../onnx/test/build-model.ts";
import { buildMetadata, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";

const tensors = [{ shape: [2] }, { shape: [2] }];
const spec = {
  subgraphs: [{ tensors, operators: [{ name: "NEG", inputs: [0], outputs: [1] }], inputs: [0], outputs: [1] }],
};
const text = "{'names': {0: 'cat'}}";

test("an ONNX file's properties are its metadata_props", async () => {
  const entry = (key, value) => block(14, block(1, Buffer.from(key)), block(2, Buffer.from(value)));
  const { metadata } = await loadModel(join(onnxAdder(), entry("names", text), entry("__proto__", "x")));
  expect(Object.entries(metadata.properties)).toEqual([
    ["names", text],
    ["__proto__", "x"],
  ]);
});

test("a .tflite file's are in its archive, with or without other metadata", async () => {
  const archive = zip({ "temp_meta.txt": `\ufeff${text}`, "other.txt": "no" });
  const described = withMetadata(spec, buildMetadata([{}], [{ files: { "temp_meta.txt": 2 } }]), archive);
  for (const bytes of [described, Buffer.concat([buildModel(spec), archive])]) {
    const { metadata } = await loadModel(bytes);
    expect([metadata.properties, metadata.outputs, metadata.problems]).toEqual([{ "temp_meta.txt": text }, [{}], []]);
  }
});
