import { gzipSync } from "node:zlib";
import { checkTensor, packStrings } from "@kernlet/tensor-types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readTflite } from "../src/index.ts";
import { buildModel, byte, type ModelSpec, type SubgraphSpec } from "./build-model.ts";
import { failure, read } from "./helpers.ts";

const row = { segments: Uint8Array.of(0, 1), indices: Uint16Array.of(1) };
const spec: ModelSpec = {
  subgraphs: [
    {
      name: "main",
      tensors: [
        { name: "x", shape: [1, 2], shapeSignature: [-1, 2] },
        { name: "w", shape: [1, 2], data: Float32Array.of(3), sparsity: { order: [0, 1], levels: [1, row] } },
        { name: "y", shape: [1, 2] },
        { type: "string", shape: [1], data: packStrings(["word"]) },
        { type: "int8", shape: [2], data: Int8Array.of(1, 2), quantization: { scale: [1, 2], zeroPoint: [0, 0] } },
        { isVariable: true, shape: [2] },
      ],
      operators: [{ name: "ADD", inputs: [0, 1], outputs: [2], options: [11, byte(1)] }],
      inputs: [0],
      outputs: [2],
    },
  ],
  signatures: [{ key: "serve", inputs: { a: 0 }, outputs: { b: 2 } }],
  metadata: { note: Uint8Array.of(1, 2, 3) },
};
const model = buildModel(spec);
const text = (content: string) => new TextEncoder().encode(content);

test("reads names, signatures and metadata, also from a Buffer with something appended", () => {
  const { subgraphs, signatures, metadata } = readTflite(Buffer.concat([model, text("PK")]));
  expect(subgraphs[0]).toMatchObject({ name: "main", inputs: [0], outputs: [2] });
  expect(signatures).toEqual([
    { name: "serve", subgraph: 0, inputs: [{ name: "a", value: 0 }], outputs: [{ name: "b", value: 2 }] },
  ]);
  expect(metadata).toEqual(new Map([["note", Uint8Array.of(1, 2, 3)]]));
});

test("a stale signature is left out", () => {
  const signatures = [
    { key: "input", inputs: { a: 9 }, outputs: { b: 2 } },
    { key: "output", inputs: { a: 0 }, outputs: { b: 1 } },
    { key: "partial", inputs: {}, outputs: { b: 2 } },
  ];
  expect(readTflite(buildModel({ ...spec, signatures })).signatures).toEqual([]);
});

test.each([
  ["empty", new Uint8Array()],
  ["truncated", model.subarray(0, 6)],
  ["HTML", text("\ufeff\n<!DOCTYPE html><title>404</title>")],
  ["Git LFS", text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")],
  ["JSON", text('{ "error": "denied" }')],
  ["ONNX", text("\x08\x07\x12\x07pytorch")],
  ["zip", text("PK\x03\x04\x14\0\0\0")],
  ["gzip", gzipSync(model)],
  ["another format", new Uint8Array(64)],
  ["schema version", buildModel({ ...spec, version: 2 })],
  ["subgraph 0", buildModel({ subgraphs: [] })],
])("says %s", (what, bytes) => {
  expect(failure(() => readTflite(bytes))).toMatch(new RegExp(`^InvalidModel: .*${what}`));
});

test("refuses what is not bytes", () => {
  expect(failure(() => readTflite("model.tflite" as never))).toMatch(/^InvalidType/);
});

test("a file that is cut anywhere is called truncated", () => {
  // The last bytes may be padding.
  for (let length = 1; length < model.length - 3; length++) {
    expect(failure(() => readTflite(model.subarray(0, length)))).toMatch("truncated");
  }
});

test("a mutated file is refused, or all its constants can be read", () => {
  const edit = fc.tuple(fc.nat(model.length - 1), fc.oneof(fc.nat(255), fc.nat(4)));
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const bytes = model.slice();
      for (const [position, value] of edits) bytes[position] = value;
      const outcome = failure(() => readTflite(bytes)).split(":")[0];
      outcomes.add(outcome);
      if (outcome !== "no error") return;
      for (const { values } of readTflite(bytes).subgraphs) {
        for (const value of values) if (value.read) checkTensor(value.read());
      }
    }),
    { numRuns: 2000 },
  );
  expect(["InvalidModel", "LimitExceeded", "UnsupportedModel", "no error"]).toEqual(
    expect.arrayContaining([...outcomes]),
  );
  expect([...outcomes]).toEqual(expect.arrayContaining(["InvalidModel", "no error"]));
});

test.each<[string, SubgraphSpec[]]>([
  ["tensors", Array(3000).fill({ tensors: Array(3000).fill({}) })],
  ["names", [{ tensors: Array(3000).fill({ name: "x".repeat(100_000) }) }]],
  [
    "operands",
    [{ tensors: [{}], inputs: [0], operators: Array(3000).fill({ name: "ADD", inputs: Array(9000).fill(0) }) }],
  ],
])("shared %s cannot multiply the work", (_, subgraphs) => {
  expect(failure(() => read(...subgraphs))).toMatch(/^LimitExceeded.*unfolds/);
});

test("a long chain of the smallest operators is within the limits", () => {
  const operators = Array.from({ length: 30_000 }, (_, index) => ({
    name: "RELU",
    inputs: [index],
    outputs: [index + 1],
  }));
  const tensors = Array.from({ length: 30_001 }, () => ({}));
  expect(read({ tensors, operators, inputs: [0], outputs: [30_000] }).subgraphs[0].nodes).toHaveLength(30_000);
});
