import { expect, test } from "vitest";
import { readTflite } from "../src/index.ts";
import { buildModel } from "./build-model.ts";
import { failure } from "./helpers.ts";

function read({ operator = "FULLY_CONNECTED", ...changes }) {
  const weights = {
    type: "int4",
    shape: [2, 32],
    data: new Uint8Array(32),
    quantization: { blocks: [3, -1, 32] },
    ...changes,
  };
  const tensors = [
    { shape: [1, 32] },
    weights,
    { shape: [1, 2] },
    { type: "float16", shape: [2, 1], data: new Uint16Array(2) },
  ];
  const operators = [{ name: operator, inputs: [0, 1], outputs: [2] }];
  return readTflite(buildModel({ subgraphs: [{ tensors, operators, inputs: [0], outputs: [2] }] }));
}

test.each([
  [{}, "fullyConnectedBlocks", 4],
  [{ type: "int2" }, "fullyConnectedBlocks", 2],
  [{ type: "int2", quantization: { scale: [1, 2] } }, "fullyConnectedBlocks", 2],
  [{ type: "int2", quantization: { scale: [1], zeroPoint: [1] } }, "fullyConnected", undefined],
])("weights of %j go to %s", (changes, operator, bits) => {
  const node = read(changes).subgraphs[0].nodes.at(-1);
  expect([node.operator, node.attributes.bits]).toEqual([operator, bits]);
});

test.each([
  [{ operator: "BATCH_MATMUL" }, /^UnsupportedModel.*blockwise/],
  [{ quantization: { blocks: [3, 3, 32] } }, /^UnsupportedModel.*zero points/],
  [{ quantization: { blocks: [3, -1, 8] } }, /^UnsupportedModel.*16n/],
  [{ quantization: { blocks: [3, -1, 48] } }, /^InvalidModel.*no blocks of 48/],
  [{ quantization: { blocks: [3, -1, 0] } }, /^InvalidModel.*no blocks of 0/],
  [{ quantization: { blocks: [9, -1, 32] } }, /^InvalidModel.*tensor 9/],
  [{ data: new Uint8Array(31) }, /^InvalidModel.*needs 32 bytes/],
  [{ type: "int2", data: new Uint8Array(15) }, /^InvalidModel.*need 16 bytes/],
])("weights of %j are refused", (changes, message) => {
  expect(failure(() => read(changes))).toMatch(message);
});
