import { fileURLToPath } from "node:url";
import { loadCases, runCase } from "@kernlet/conformance";
import { readOnnx } from "@kernlet/onnx";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";
import { load, TARGETS } from "../../compiler/test/build-graph.ts";

const cases = ["quantization", "quantized-models"].flatMap((name) => [
  ...loadCases(fileURLToPath(new URL(`../onnx-cases/${name}.jsonl`, import.meta.url))),
]);
const named = (name: string) => cases.filter((own) => own.name === name)[0];

test.each(TARGETS.slice(1))("integer products are exact for %o", async (target) => {
  const loadFor = async (bytes: Uint8Array) => {
    const model = load(readOnnx(bytes), { target });
    return {
      inputs: model.inputs,
      outputs: model.outputs,
      signatures: {},
      run: async (inputs) => model.runSync(inputs),
      dispose() {},
    };
  };
  for (const own of cases.filter(({ name, why }) => !why && /Conv|MatMul(?!NBits)|Gemm|Dynamic/.test(name))) {
    expect([own.name, (await runCase(own, loadFor)).details]).toEqual([own.name, []]);
  }
});

test("a product stays float only where its scales are fed, lie along its depth, or are its weights' alone", () => {
  const hasFloatProduct = ({ model }) =>
    readOnnx(model).subgraphs[0].nodes.some(({ operator }) =>
      /^(convolution|transposeConvolution|matmul)$/.test(operator),
    );
  expect(cases.filter((own) => !own.why && hasFloatProduct(own)).map(({ name }) => name)).toEqual([
    "Conv/scales-for-input-channels",
    "MatMul/scales-along-depth",
    "Conv/quantized-weights-only",
    "QLinearConv/fed",
    "QLinearMatMul/fed",
  ]);
});

async function profileOf(name: string) {
  const { model, runs } = named(name);
  const inputs = Object.fromEntries(runs[0].inputs.map(({ name, tensor }) => [name, tensor]));
  return (await loadModel(model)).profile(inputs, { milliseconds: 1 });
}

test.each([
  "Conv/quantized-idle-clip",
  "Conv/quantized-clip",
  "Conv/depthwise-quantized-unsigned",
  "Gemm/quantized-symmetric",
])("%s is quantized again by its product's own kernel", async (name) => {
  const quantizing = (await profileOf(name)).find(({ label }) => /\bQuantizeLinear/.test(label));
  expect(quantizing?.kernel).toMatch(/^(matmul|depthwise)/);
});

test.each(["Pad/quantized-zero-same", "MaxPool/quantized-plain-same", "Resize/quantized-nearest-same"])(
  "%s moves integers as they are",
  async (name) => {
    expect((await profileOf(name)).filter(({ label }) => /quantize/i.test(label))).toEqual([]);
  },
);

test("the scaling after an integer product is its epilogue", async () => {
  const scaling = (await profileOf("MatMulInteger/shared-input")).filter(({ label }) => label.includes("Cast"));
  expect(scaling.map(({ label }) => label)).toEqual(new Array(3).fill("MatMulInteger + Cast + Mul"));
});

test("padding with the zero point is left to the convolution", () => {
  const { nodes } = readOnnx(named("Conv/quantized-padding-folded").model).subgraphs[0];
  expect(nodes.map(({ operator }) => operator)).not.toContain("padAxes");
});
