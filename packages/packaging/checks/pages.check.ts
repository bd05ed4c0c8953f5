import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { buildOnnx, externalAdder, node, port, unaryOnnx } from "../../onnx/test/build-model.ts";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import budgets from "../page-budgets.json" with { type: "json" };
import { gzippedKilobytes } from "../src/bundle.ts";
import { projectWith, runAsTyped } from "../src/project.ts";
import { htmlFor } from "./hosts/app.ts";
import tools from "./hosts/tools.json" with { type: "json" };
import { filesIn, SOFTWARE_WEBGPU, visit } from "./hosts/visit.ts";
import { addModel } from "./model.ts";

/** Runs the model that its query names, on ones. With no such name, it tries WebGPU. */
const PAGE = `
  import { loadModel } from "kernlet";
  const [url, worker] = location.search.slice(1).split(",");
  const runOnes = () => loadModel(url, { worker: Boolean(worker) })
    .then((model) => model.run(new Float32Array(model.inputs[0].shape.reduce((a, b) => a * b)).fill(1)))
    .then((outputs) => ({ first: Object.values(outputs)[0].data[0] }), (error) => ({ error: error.message }));
  (url ? runOnes() : import("./webgpu.js").then(({ tryWebGpu }) => tryWebGpu(Boolean(worker))))
    .then((report) => fetch("/", { method: "POST", body: JSON.stringify(report) }));`;

const FRAMES_PAGE = `
  import { tryFrames } from "./frames.js";
  tryFrames(location.search.slice(1)).catch(({ stack }) => ({ stack }))
    .then((report) => fetch("/", { method: "POST", body: JSON.stringify(report) }));`;

let project = "";
beforeAll(async () => {
  const { vite, webpack, "webpack-cli": cli } = tools;
  project = await projectWith(inject("scratch"), "kernlet", { vite, webpack, "webpack-cli": cli });
  for (const folder of ["src", "public", "frames/public"]) await mkdir(join(project, folder), { recursive: true });
  await addModel(join(project, "public"));
  await cp(new URL("pages/webgpu.js", import.meta.url), join(project, "src/webgpu.js"));
  await cp(new URL("pages/frames.js", import.meta.url), join(project, "frames/frames.js"));
  const files = {
    "frames/public/colors.tflite": colorClassifier(),
    "frames/index.html": htmlFor("/page.js"),
    "frames/page.js": FRAMES_PAGE,
    "public/total.tflite": buildModel({
      subgraphs: runningTotal("y", 2),
      signatures: [{ key: "add", inputs: { x: 1 }, outputs: { y: 3 } }],
    }),
    "src/index.js": PAGE,
    "index.html": htmlFor("/src/index.js"),
    "public/adder": externalAdder("adder.data"),
    "public/adder.data": Float32Array.of(10, 20),
    "public/random.onnx": unaryOnnx("RandomUniformLike"),
    "public/binarizer.onnx": unaryOnnx("ai.onnx.ml.Binarizer"),
    "public/attention.onnx": buildOnnx({
      inputs: [port("x", [1, 2, 2])],
      nodes: [node("MatMul", ["x", "x"], ["s"]), node("Softmax", ["s"], ["w"]), node("MatMul", ["w", "x"], ["y"])],
      outputs: [port("y")],
    }),
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(project, name), content);
});

describe.each([
  ["Vite", "env -u NODE_ENV vite build --outDir Vite"],
  [
    "webpack",
    `env -u NODE_ENV webpack --output-path webpack; cp public/* webpack; echo '${htmlFor("/main.js")}' > webpack/index.html`,
  ],
])("a page that %s builds", (tool, command) => {
  beforeAll(() => runAsTyped(project, command));

  test.each([
    ["tflite", "model.tflite", expect.any(Number)],
    ["tflite with a worker", "model.tflite,worker", expect.any(Number)],
    ["onnx", "adder", 11],
    ["onnx", "random.onnx", expect.any(Number)],
    ["onnx", "attention.onnx", expect.any(Number)],
    ["onnx", "binarizer.onnx", expect.any(Number)],
    ["onnx with a worker", "adder,worker", 11],
  ])("keeps to the budget for %s, with %s", async (budget, query, first) => {
    const { report, requested } = await visit("Chromium", filesIn(join(project, tool)), { query });
    expect(report).toEqual({ first });
    const scripts = requested.filter((path) => path.endsWith(".js"));
    const texts = await Promise.all(scripts.map((path) => readFile(join(project, tool, path), "utf8")));
    const size = texts.reduce((sum, text) => sum + gzippedKilobytes(text), 0);
    process.stdout.write(`${tool} ${query.padEnd(24)}${size.toFixed(1).padStart(6)} kB in ${scripts.length} files\n`);
    expect(size).toBeLessThanOrEqual(budgets[budget]);
    // Each reader is known by the name of one of its operators.
    const holds = (name) => texts.some((text) => text.includes(name));
    expect([holds("FULLY_CONNECTED"), holds("GlobalAveragePool")]).toEqual([
      budget.startsWith("tflite"),
      budget.startsWith("onnx"),
    ]);
    expect(holds("createComputePipelineAsync")).toBe(false);
  });

  const added = [
    [11, 22],
    [21, 42],
  ];
  test.each([
    ["on the page", ""],
    ["in a worker", ",worker"],
  ])("runs both formats on WebGPU, %s", async (_, query) => {
    const { report } = await visit("Chromium", filesIn(join(project, tool)), { query, flags: SOFTWARE_WEBGPU });
    expect(report).toEqual({
      tflite: ["webgpu", [1, 2], "InvalidShape", [2, 4], [1, 2], [1, 2], "Disposed"],
      onnx: ["webgpu", ...added],
    });
  });

  test.runIf(tool === "Vite")("has a worker take the next device where there is no GPU", async () => {
    const { report } = await visit("Chromium", filesIn(join(project, tool)), { query: ",worker" });
    expect(report).toEqual({ tflite: "DeviceUnavailable", onnx: ["wasm", ...added] });
  });
});

describe("a video, a canvas, a bitmap and a frame are images", () => {
  // A video reaches WebGPU only where the browser draws with the same driver.
  const flags = [...SOFTWARE_WEBGPU, "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"];
  beforeAll(() => runAsTyped(project, "env -u NODE_ENV vite build frames"));

  test.each([
    ["wasm", { getImageData: 0, copyTo: 8 }],
    ["webgpu", { getImageData: 0, copyTo: 0 }],
  ])("on %s", async (query, reads) => {
    const { report } = await visit("Chromium", filesIn(join(project, "frames/dist")), {
      query,
      flags,
    });
    const both = ["green 3/4", "red 4/4"];
    const answers = { canvas: both, video: both, bitmap: both, frame: both };
    expect(report).toEqual({ answers, reads, closed: "InvalidArgument" });
  });
});
