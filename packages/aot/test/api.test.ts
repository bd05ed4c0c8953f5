import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readTflite } from "@kernlet/tflite";
import { describe, expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { compileToC, compileToJavaScript, writeFiles } from "../src/index.ts";
import { loadModel } from "../src/standalone/kernels-only.ts";
import { dense, folderWith, identity, whole } from "./helpers.ts";

const refusal = (code, text) => expect.objectContaining({ code, message: expect.stringContaining(text) });

/** Adds a constant of 6 MiB, which is as long as it gets in C. */
function heavy() {
  const shape = [1.5 * 2 ** 20];
  const data = Float32Array.from({ length: shape[0] }, (_, i) => -1 - i);
  const type = { dtype: "float32", shape };
  const values = [{ name: "x" }, { name: "w", read: () => ({ ...type, data }) }, { name: "y" }];
  const nodes = [{ operator: "add", label: "add", inputs: [0, 1], outputs: [2], attributes: {} }];
  const main = { name: "main", values: values.map((own) => ({ ...own, ...type })), nodes, inputs: [0], outputs: [2] };
  return { graph: { ...dense, subgraphs: [main] }, data };
}

test.each([
  [{}, [-1, -1]],
  [{ a: [1, -1] }, [1, -1]],
])("with the shapes %j, a length stays open in JavaScript, and C asks for it", (shapes, shape) => {
  const graph = identity({ name: "a", shape: [1, 4], shapeSignature: [-1, -1] });
  expect(compileToJavaScript(graph, { shapes }).inputs[0].shape).toEqual(shape);
  expect(() => compileToC(graph, { shapes })).toThrow(refusal("MissingShape", `"a" is float32[${shape.join(", ")}]`));
});

describe.each([
  ["JavaScript", compileToJavaScript, "model.bin"],
  ["C", (graph, options) => compileToC(graph, { vectorBits: 0, ...options }), "model.c"],
])("for %s", (_, compile, weights) => {
  const open = identity(
    { name: "a", shape: [1, 4], shapeSignature: [-1, -1] },
    { name: "b", shape: [1, 2], shapeSignature: [-1, 2] },
  );

  test("shapes replaces an input's shape, and a batch is 1 by default", () => {
    const shapesOf = (shapes) => compile(open, { shapes }).outputs.map(({ shape }) => `${shape}`);
    expect(shapesOf({ a: [3, 5] })).toEqual(["3,5", "1,2"]);
    expect(shapesOf({ a: [3, 5], b: [4, 4] })).toEqual(["3,5", "4,4"]);
  });

  test("a signature's inputs get their shapes too", () => {
    const subgraphOf = (shapeSignature) => ({
      tensors: [{ shape: [1, 1], shapeSignature }],
      inputs: [0],
      outputs: [0],
    });
    const subgraphs = [
      [1, 1],
      [-1, 1],
      [1, -1],
    ].map(subgraphOf);
    const signatures = [1, 2].map((i) => ({ key: `s${i}`, subgraph: i, inputs: { [`in${i}`]: 0 }, outputs: { y: 0 } }));
    const graph = readTflite(buildModel({ subgraphs, signatures }));
    expect(compile(graph, { shapes: { in2: [1, 9] } }).signatures).toMatchObject([
      { name: "s1", outputs: [{ shape: [1, 1] }] },
      { name: "s2", outputs: [{ shape: [1, 9] }] },
    ]);
  });

  test.each([
    [open, { shapes: { c: [1] } }, "UnknownInput", '"c"'],
    [dense, { memoryLimit: 50 }, "MemoryLimit", "is 50"],
    [dense, { memoryLimit: "1GB" }, "InvalidArgument", "memoryLimit"],
    [new Uint8Array(8), {}, "InvalidArgument", "expected a graph"],
    [{ ...dense, subgraphs: [{ ...dense.subgraphs[0], outputs: [99] }] }, {}, "InvalidModel", "99"],
  ])("refusal %#", (graph, options, code, text) => {
    expect(() => compile(graph, options)).toThrow(refusal(code, text));
  });

  test("no chunk grows with the weights, and a file reads the same twice", () => {
    const file = compile(heavy().graph).files[weights];
    const sizes = Array.from(file, ({ length }) => length);
    expect(sizes.reduce((a, b) => a + b)).toBeGreaterThan(6 * 2 ** 20);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(2 ** 20);
    expect(whole(file).equals(whole(file))).toBe(true);
  });
});

test("chunks add up to the weights, in model.bin", async () => {
  const { graph, data } = heavy();
  const { files } = compileToJavaScript(graph);
  const model = await loadModel({ wasm: whole(files["model.wasm"]), weights: whole(files["model.bin"]) });
  const { y } = model.runSync([new Float32Array(data.length)]);
  expect(Buffer.from(y.data.buffer).equals(Buffer.from(data.buffer))).toBe(true);
});

test("chunks add up to the weights, in model.c, whose text is never whole", () => {
  const { graph, data } = heavy();
  const chunks = [...compileToC(graph, { vectorBits: 0 }).files["model.c"]];
  // A chunk that was cut from a long text would hold on to all of that.
  expect(Math.max(...chunks.map(({ buffer }) => buffer.byteLength))).toBeLessThanOrEqual(2 ** 20);
  const [, list] = /weights_0\[\d+\] = \{([^}]*),\n\}/.exec(`${whole(chunks)}`);
  expect(Buffer.from(BigUint64Array.from(list.split(","), BigInt).buffer).equals(Buffer.from(data.buffer))).toBe(true);
});

test.each([
  [compileToC, { name: "a; b" }],
  [compileToC, { name: 1 }],
  [compileToC, { vectorBits: 100 }],
  [compileToC, { registers: 2 }],
  [compileToC, { byteDot: "i16" }],
  [compileToJavaScript, { relaxedSimd: "no" }],
])("a bad option is named: %#", (compile, options) => {
  expect(() => compile(dense, options)).toThrow(refusal("InvalidArgument", `${Object.keys(options)} must be`));
});

describe("writeFiles", () => {
  const text = (content) => [Buffer.from(content)];

  test("gives the sizes, and leaves other files alone", async () => {
    const folder = await folderWith({ mine: text("mine"), a: text("old") });
    expect(await writeFiles(folder, { a: [...text("one, "), ...text("two")] })).toEqual({ a: 8 });
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["one, two", "mine"]);
  });

  test("changes nothing if a file fails halfway, and passes the error on", async () => {
    const folder = await folderWith({ a: text("old") });
    function* broken() {
      yield* text("half");
      throw new RangeError("no more");
    }
    await expect(writeFiles(folder, { a: text("new"), b: broken() })).rejects.toThrow(RangeError);
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["old"]);
  });

  test("says what the file system refuses", async () => {
    const folder = await folderWith({ file: text("") });
    mkdirSync(join(folder, "b"));
    const files = { a: text("a"), b: text("b") };
    await expect(writeFiles(folder, files)).rejects.toThrow(refusal("WriteFailed", "b is a folder"));
    expect(existsSync(join(folder, "a"))).toBe(false);
    await expect(writeFiles(join(folder, "file"), files)).rejects.toThrow(refusal("WriteFailed", "EEXIST"));
  });
});
