import { gzipSync } from "node:zlib";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";
import { adder, failure, fileOf, unary } from "./models.ts";

const page = "<!DOCTYPE html>\n<title>Not found</title>";
const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 12\n`;
const calls = (subgraph) => unary({ name: "STABLEHLO_COMPOSITE", options2: [21, "callee", subgraph] });
const cycle = {
  tensors: ["x", "a", "y"].map((name) => ({ name, shape: [2] })),
  operators: [
    { name: "ADD", inputs: [0, 2], outputs: [1] },
    { name: "RELU", inputs: [1], outputs: [2] },
  ],
  inputs: [0],
  outputs: [2],
};
const nest = (depth) => [...Array.from({ length: depth }, (_, i) => calls(i + 1)), unary({ name: "RELU" })];

test.each([
  ["an empty file", new Uint8Array(), /^InvalidModel: .*empty/],
  ["part of a header", adder().slice(0, 6), /^InvalidModel: .*truncated/],
  ["half a file", adder().slice(0, 150), /^InvalidModel: .*truncated/],
  ["an HTML page", Buffer.from(page), /^InvalidModel: .*HTML/],
  ["an HTML page with a BOM and CRLF", Buffer.from(`\ufeff\r\n${page}`), /^InvalidModel: .*HTML/],
  ["a Git LFS pointer", Buffer.from(pointer), /^InvalidModel: .*git lfs pull/],
  ["an ONNX file", Buffer.from("\x08\x08\x12\x07pytorch\x1a\x032.1"), /^InvalidModel: .*ONNX/],
  ["JSON", Buffer.from('{ "format": "layers-model" }'), /^InvalidModel: .*JSON/],
  ["a compressed model", gzipSync(adder()), /^InvalidModel: .*gzip/],
  ["a MediaPipe bundle", Buffer.from("\0\0PK\x03\x04\x14\0\0\0"), /^InvalidModel: .*MediaPipe .task bundle/],
  ["zeros", new Uint8Array(100), /^InvalidModel: .*TFL3/],
  ["no subgraph", fileOf(), /^InvalidModel: .*subgraph/],
  ["a cyclic graph", fileOf(cycle), /^InvalidModel: .*"y".*cycle/],
  ["a subgraph that calls itself", fileOf(calls(0)), /^InvalidModel: .*endless recursion/],
  ["subgraphs that call each other", fileOf(calls(1), calls(2), calls(1)), /endless recursion.* 0, 1, 2, 1/],
  ["deep nesting", fileOf(...nest(1000)), /^LimitExceeded: .*nesting.*32/],
  ["a tensor that does not exist", fileOf(unary({ name: "RELU", inputs: [7] })), /^InvalidModel: .*7/],
  ["an unknown operator", fileOf(unary({ name: "custom:Mystery" })), /^UnsupportedOperator: .*Mystery.*customOps/],
  ["a missing builtin", fileOf(unary({ name: "STABLEHLO_SORT" })), /^UnsupportedOperator: .*: STABLEHLO_SORT\.$/],
  ["a tensor of 4 TiB", fileOf(unary({ name: "RELU" }, [2 ** 20, 2 ** 20])), /^LimitExceeded: .*2 GiB/],
])("says what is wrong with %s", async (_, file, message) => {
  expect(await failure(loadModel(file))).toMatch(message);
});

test("refuses a file that is cut off anywhere", async () => {
  const file = adder();
  for (let length = 1; length < file.length; length++) {
    expect(await failure(loadModel(file.subarray(0, length))), `${length} bytes`).toMatch(/^InvalidModel: .*truncated/);
  }
});

test("keeps a model's control characters out of messages", async () => {
  const message = await failure(loadModel(fileOf(unary({ name: "custom:\x1b[2J\x9b\n" }))));
  expect(message).toMatch(/^UnsupportedOperator: [ -~]+$/);
});
