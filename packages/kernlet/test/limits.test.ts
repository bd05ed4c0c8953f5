import { loadModel, tensor } from "kernlet";
import { expect, test } from "vitest";
import { adder, apply, counter, denseLayer, failure, fileOf, unary } from "./models.ts";

const MIB = 2 ** 20;
const ints = (...values) => ({ type: "int32" as const, shape: [values.length], data: Int32Array.from(values) });
const fill = (dimensions, inputs = []) =>
  fileOf({
    tensors: [dimensions, { shape: [], data: Float32Array.of(7) }, { name: "y" }],
    operators: [{ name: "FILL", inputs: [0, 1], outputs: [2] }],
    inputs,
    outputs: [2],
  });
const returned = (value) => fileOf({ tensors: [{ name: "y", ...value }], outputs: [0] });
const noEntries = { segments: Int32Array.of(0, 0), indices: new Int32Array() };

test.each([
  ["weights", denseLayer(512)],
  ["intermediate tensors", fileOf(unary({ name: "RELU" }, [MIB]))],
  ["a folded constant", fill(ints(4096, 4096))],
  ["state", returned({ shape: [4096, 4096], isVariable: true })],
  ["a sparse constant", returned({ shape: [1, MIB], sparsity: { order: [0, 1], levels: [1, noEntries] } })],
])("memoryLimit counts %s", async (_, file) => {
  expect(await failure(loadModel(file, { memoryLimit: MIB }))).toMatch(/^MemoryLimit: .*needs \d+ bytes.*1048576/);
  expect(await failure(loadModel(file))).toBe("no error");
});

test("memoryLimit holds for a size that depends on data, and the model works afterwards", async () => {
  const model = await loadModel(fill({ name: "x", type: "int32", shape: [1] }, [0]), { memoryLimit: MIB });
  expect(await failure(model.run([Int32Array.of(MIB)]))).toMatch(/^MemoryLimit/);
  expect([...model.runSync([Int32Array.of(2)]).y.data]).toEqual([7, 7]);
  expect(model.memoryBytes).toBeLessThanOrEqual(MIB);
});

test("sizes that each fit memoryLimit fit one after another", async () => {
  const model = await loadModel(adder([10, 20], -1), { memoryLimit: MIB });
  for (let rows = 1000; rows <= 50_000; rows += 1000) {
    expect(model.runSync([tensor("float32", [rows, 2], new Float32Array(2 * rows))]).y.data.at(-1)).toBe(20);
  }
});

test("memoryLimit counts each copy of an output that a model lists many times", async () => {
  const file = fileOf({ ...unary({ name: "RELU" }, [MIB / 16]), outputs: Array(1000).fill(1) });
  const model = await loadModel(file, { memoryLimit: MIB });
  expect(await failure(model.run([new Float32Array(MIB / 16)]))).toMatch(/^MemoryLimit: .*outputs/);
});

test("maxLoopIterations bounds each run, and the model works afterwards", async () => {
  const model = await loadModel(counter(), { maxLoopIterations: 10 });
  expect(await failure(model.run([Int32Array.of(-11)]))).toMatch(/^LoopLimit: WHILE.*maxLoopIterations, 10/);
  for (let run = 0; run < 2; run++) expect([...model.runSync([Int32Array.of(-10)]).y.data]).toEqual([0]);
});

test("an endless loop ends by default", async () => {
  const same = { tensors: [{ name: "x", type: "bool" as const, shape: [] }], inputs: [0], outputs: [0] };
  const main = { ...unary({ name: "WHILE", options: [93, 1, 1] }), tensors: [...same.tensors, ...same.tensors] };
  expect(await failure((await loadModel(fileOf(main, same))).run([Uint8Array.of(1)]))).toMatch(/^LoopLimit: .*1000000/);
});

test.each(["memoryLimit", "maxLoopIterations", "threads"])("%s must be a number in range", async (name) => {
  for (const value of [-1, Number.NaN, "8", null]) {
    expect(await failure(loadModel(adder(), { [name]: value }))).toMatch(new RegExp(`^InvalidArgument: ${name}`));
  }
  const model = await loadModel(adder(), { [name]: name === "threads" ? 1.5 : Infinity });
  expect(apply(model)).toEqual([11, 22]);
});
