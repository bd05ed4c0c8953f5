import { readdirSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, expect, inject, test } from "vitest";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { projectWith } from "../src/project.ts";
import { examplesOf } from "../src/readme.ts";
import { root } from "../src/workspace.ts";
import { expectExampleHolds, typeCheck } from "./examples.ts";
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

/** The models that the manual's examples load. */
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
  total: { subgraphs: runningTotal("total") },
  sort: { subgraphs: [single("custom:Sort", 1)] },
  cube: { subgraphs: [single("custom:Cube", 1)] },
};

let project = "";
beforeAll(async () => {
  project = await projectWith(inject("scratch"), "kernlet");
  for (const [name, model] of Object.entries(models))
    await writeFile(join(project, `${name}.tflite`), buildModel(model));
  await addModel(project);
  await writeFile(join(project, "colors.tflite"), colorClassifier());
});

const pages = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
const examples = pages.flatMap((page) =>
  examplesOf(readFileSync(join(root, page), "utf8")).map((example, i) => [i + 1, page, example]),
);

test.each(examples)("example %i of %s holds", (_, __, example) => expectExampleHolds(project, example));

test("stated types reach a run, in a worker too", async () => {
  const code = `
    import { loadModel, readAnswer, toFloat32 } from "kernlet";
    new Response(toFloat32((await loadModel("")).runSync([]).y).data);
    const model = await loadModel("", { worker: true, types: { inputs: { x: "int8" }, outputs: "int64" } });
    const outputs = await model.run({ x: new Int8Array(1) });
    outputs.any.data[0] * 2n;
    readAnswer(model, outputs);
    // @ts-expect-error
    model.run(new Float32Array(1));
    // @ts-expect-error
    model.run({ z: new Int8Array(1) });`;
  expect(await typeCheck(project, code, { module: "NodeNext" })).toBe("");
});

test("the types rule out what a model in a worker cannot do", async () => {
  const code = `
    import { loadModel } from "kernlet";
    (await loadModel("", { worker: false, customOps: {} })).runSync([]);
    const model = await loadModel("", { worker: true });
    // @ts-expect-error
    model.runSync([]);
    // @ts-expect-error
    model.signatures.main.profile([]);
    // @ts-expect-error
    loadModel("", { worker: true, customOps: {} });`;
  expect(await typeCheck(project, code, { module: "NodeNext" })).toBe("");
});
