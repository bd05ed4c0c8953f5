import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readlinkSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadModel, tensor } from "kernlet";
import { afterAll, describe, expect, test } from "vitest";
import {
  attribute,
  buildOnnx,
  elsewhere,
  externalAdder,
  node,
  onnxAdder,
  port,
  raw,
  stored,
} from "../../onnx/test/build-model.ts";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { SMALL_FILE_BYTES } from "../src/files/source.ts";
import { fileOf } from "./models.ts";
import { errorOf, floats, PLACES, valuesOf } from "./places.ts";
import { runScript } from "./script.ts";

const WIDTH = SMALL_FILE_BYTES / 4 + 1;
const w = tensor(
  "float32",
  [WIDTH],
  new Float32Array(WIDTH).map((_, i) => i),
);
const x = new Float32Array(WIDTH).fill(1);
const isSum = ({ y }) => y.data.length === WIDTH && y.data.every((value, i) => value === i + 1);

const folder = mkdtempSync(join(tmpdir(), "kernlet-"));
afterAll(() => rmSync(folder, { recursive: true }));

let count = 0;
function write(content, name = `model-${count++}`) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

write(w.data, "weights");
const type = (rows) => ({ shape: [1, WIDTH], shapeSignature: [rows, WIDTH] });
const FILES = Object.entries({
  ONNX: (rows) => onnxAdder(rows, raw("w", w), WIDTH),
  "external data": (rows) =>
    onnxAdder(rows, stored("w", "float32", [WIDTH], elsewhere({ location: "weights", length: 4 * WIDTH })), WIDTH),
  ".tflite": (rows) =>
    fileOf({
      tensors: [
        { name: "x", ...type(rows) },
        { shape: [WIDTH], data: w.data },
        { name: "y", ...type(rows) },
      ],
      operators: [{ name: "ADD", inputs: [0, 1], outputs: [2] }],
      inputs: [0],
      outputs: [2],
    }),
});
const [[, large]] = FILES;

describe.each(FILES)("a large file of %s", (_, make) => {
  test.each(PLACES)("runs %s, from its path", async (_, load) => {
    expect(isSum(await (await load(write(make(-1)))).run(x))).toBe(true);
  });

  test.each([1, -1])("is the caller's again once it has loaded from bytes, with %i rows", async (rows) => {
    const [file, weights] = [make(rows), w.data.slice()];
    const model = await loadModel(file, { externalData: { weights } });
    for (const bytes of [file, weights]) bytes.fill(0);
    expect(isSum(model.runSync(x))).toBe(true);
  });
});

test.each([0, 1])("a large matrix is packed a band at a time, with transB %i", async (transB) => {
  const [depth, columns] = [2051, 2053];
  const at = (row, column) => ((row * 7 + column * 3) % 11) - 5;
  const data = new Float32Array(depth * columns).map((_, i) =>
    transB ? at(i % depth, Math.floor(i / depth)) : at(Math.floor(i / columns), i % columns),
  );
  const file = buildOnnx({
    nodes: [node("Gemm", ["x", "w"], ["y"], { transB: attribute.int(transB) })],
    constants: [raw("w", tensor("float32", transB ? [columns, depth] : [depth, columns], data))],
    inputs: [port("x", [1, depth])],
    outputs: [port("y")],
  });
  const row = Float32Array.from({ length: depth }, (_, i) => i % 13);
  const sums = Array.from({ length: columns }, (_, column) => row.reduce((sum, x, i) => sum + x * at(i, column), 0));
  expect(await valuesOf((await loadModel(write(file))).run(row))).toEqual(sums);
});

test("a large .tflite file's labels are found at its end", async () => {
  const file = colorClassifier();
  const archive = Buffer.from(file).indexOf("PK\x03\x04");
  const padded = Buffer.concat([file.subarray(0, archive), new Uint8Array(SMALL_FILE_BYTES), file.subarray(archive)]);
  expect((await loadModel(write(padded))).metadata.outputs[0].labels).toEqual(["red", "green", "blue"]);
});

test("weights may lie beyond 4 GiB", async () => {
  const descriptor = openSync(join(folder, "far"), "w");
  writeSync(descriptor, floats(10, 20), 0, 8, 2 ** 32 + 4);
  closeSync(descriptor);
  expect(await valuesOf((await loadModel(write(externalAdder("far", 1, 2 ** 32 + 4)))).run(floats(1, 2)))).toEqual([
    11, 22,
  ]);
});

test.each([
  ["cut", (path) => truncateSync(path, 1000)],
  ["written", (path) => utimesSync(path, 1, 1)],
])("a file that is %s while a model needs it gives an error", async (_, change) => {
  const path = write(large(-1));
  const model = await loadModel(path);
  change(path);
  expect(await errorOf(() => model.run(x))).toMatch(/^LoadFailed: .*has changed/);
  model.dispose();
});

describe.runIf(existsSync("/proc/self/fd"))("a file's descriptor", () => {
  const isOpen = (path) =>
    readdirSync("/proc/self/fd").some(
      (fd) => existsSync(`/proc/self/fd/${fd}`) && readlinkSync(`/proc/self/fd/${fd}`) === path,
    );

  test("is closed at load for fixed shapes, on dispose for open ones, and after a failure", async () => {
    const [fixed, open] = [write(large(1)), write(large(-1))];
    const models = [await loadModel(fixed), await loadModel(open)];
    expect([isOpen(fixed), isOpen(open)]).toEqual([false, true]);
    for (const model of models) model.dispose();
    await errorOf(() => loadModel(open, { shapes: { absent: [1] } }));
    expect(isOpen(open)).toBe(false);
  });

  test("is closed when its model is collected", async () => {
    const script = `
      import { existsSync, readdirSync, readlinkSync } from "node:fs";
      const [path, isOpen] = [${JSON.stringify(write(large(-1)))}, (path) =>
        readdirSync("/proc/self/fd").map((fd) => "/proc/self/fd/" + fd).some((link) => existsSync(link) && readlinkSync(link) === path)];
      const wasOpen = await loadModel(path).then(() => isOpen(path));
      await collectUntil(() => !isOpen(path));
      console.log(JSON.stringify([wasOpen, isOpen(path)]));`;
    expect(await runScript(new Uint8Array(), script)).toEqual([true, false]);
  });
});
