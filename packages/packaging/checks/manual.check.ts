import { beforeAll, expect, inject, test } from "vitest";
import demo from "../../demo/package.json" with { type: "json" };
import { projectWith } from "../src/project.ts";
import { examplesOf } from "../src/readme.ts";
import { pagesOf, readPage } from "../src/workspace.ts";
import { expectExampleHolds, typeCheck } from "./examples.ts";
import { addManualModels } from "./manual-models.ts";

let project = "";
beforeAll(async () => {
  project = await projectWith(inject("scratch"), "kernlet", { sharp: demo.dependencies.sharp });
  await addManualModels(project);
});

const pages = pagesOf().filter((page) => !page.startsWith("packages/"));
const examples = pages.flatMap((page) => examplesOf(readPage(page)).map((example, i) => [i + 1, page, example]));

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

test("keep changes the types of the outputs that it names, and of no others", async () => {
  const code = `
    import { loadModel, type ResidentTensor, type Stream, type WorkerResidentTensor, type WorkerStream } from "kernlet";
    const stream: Stream = (await loadModel("")).stream();
    const { a, b } = stream.runSync([], { keep: ["a"], out: { b: new Uint8ClampedArray(1) } });
    [a satisfies ResidentTensor, b.data];
    // @ts-expect-error
    a.data;
    (await loadModel("", { worker: true })).stream() satisfies WorkerStream;
    const model = await loadModel("", { worker: true, types: { inputs: "int8", outputs: { y: "int8", z: "int64" } } });
    const { y, z } = await model.stream().run([], { keep: ["y"] });
    [y satisfies WorkerResidentTensor<"int8">, z.data[0] * 2n, (await y.read()).data[0] * 2, model.run(y)];
    // @ts-expect-error
    y.readSync();
    // @ts-expect-error
    model.run((await model.run([], { keep: ["z"] })).z);
    // @ts-expect-error
    model.run([], { keep: ["x"] });`;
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
