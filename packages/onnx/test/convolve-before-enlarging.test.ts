import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readOnnx } from "../src/index.ts";

const lines = readFileSync(new URL("../../conformance/onnx-cases/convolution.jsonl", import.meta.url), "utf8");
const cases = lines
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each([
  ["moved", ["convolution", "resize"]],
  ["padded", ["resize", "convolution"]],
  ["strided", ["resize", "convolution"]],
  ["wide", ["resize", "convolution"]],
])("only a pointwise convolution goes before an enlargement: %s", (what, order) => {
  const { model } = cases.find(({ name }) => name === `Conv/after-resize-${what}`);
  const { nodes } = readOnnx(Buffer.from(model, "base64")).subgraphs[0];
  expect(nodes.map(({ operator }) => operator).filter((name) => order.includes(name))).toEqual(order);
});
