import { fileURLToPath } from "node:url";
import { loadCases } from "@kernlet/conformance";
import { readOnnx } from "@kernlet/onnx";
import { expect, test } from "vitest";
import { onnxOperators, operatorsPage } from "./operators-page.ts";

test("docs/operators.md is up to date; vitest's --update rewrites it", async () => {
  await expect(operatorsPage()).toMatchFileSnapshot("../../../docs/operators.md");
});

test("each ONNX operator that it lists is in a recorded case", () => {
  const cases = [...loadCases(fileURLToPath(new URL("../onnx-cases", import.meta.url)))].filter(({ why }) => !why);
  const used = new Set(cases.flatMap(({ model }) => [...readOnnx(model).operatorCounts.keys()]));
  expect(onnxOperators.filter((name) => !used.has(name))).toEqual([]);
});
