import { expect, test } from "vitest";
import { readOnnx } from "../src/index.ts";
import { readOnnxLazily } from "../src/lazily.ts";
import * as rare from "../src/operators/rare.ts";
import { RARE_NAMES } from "../src/operators/rare-names.ts";
import { unaryOnnx } from "./build-model.ts";

test("every rare row is named", () => {
  expect(RARE_NAMES.split(/\s+/).sort()).toEqual(Object.values(rare).flatMap(Object.keys).sort());
});

test.each([
  ["Relu", 0],
  ["ai.onnx.ml.Binarizer", 1],
])("%s is read as by readOnnx, with %i imports", async (operator, count) => {
  let imports = 0;
  const file = unaryOnnx(operator);
  const graph = await readOnnxLazily(file, {}, (load) => {
    imports++;
    return load();
  });
  expect([graph.subgraphs[0].nodes, imports]).toEqual([readOnnx(file).subgraphs[0].nodes, count]);
});
