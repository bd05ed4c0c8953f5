import { describe, expect, test } from "vitest";
import { operatorRegistry } from "../src/authoring.ts";
import { onnxOperators } from "../src/for-onnx.ts";
import { importOnnxOperators } from "../src/for-onnx-lazily.ts";
import { tfliteOperators } from "../src/for-tflite.ts";
import { importTfliteOperators } from "../src/for-tflite-lazily.ts";

const namesIn = (registry) => [...registry].map(([name]) => name).sort();

test("each operator is in the set of some format", () => {
  const both = new Set([...namesIn(onnxOperators()), ...namesIn(tfliteOperators())]);
  expect([...both].sort()).toEqual(namesIn(operatorRegistry()));
});

describe.each([
  ["ONNX", onnxOperators, importOnnxOperators],
  [".tflite", tfliteOperators, importTfliteOperators],
])("of the operators for %s", (_, all, importOperators) => {
  test("each is imported when it is asked for", async () => {
    const lacking = [];
    for (const name of namesIn(all())) if (!(await importOperators(new Set([name])))().has(name)) lacking.push(name);
    expect(lacking).toEqual([]);
  });

  test("a rare one is left out otherwise", async () => {
    expect((await importOperators(new Set(["add"])))().has("randomUniform")).toBe(false);
  });
});
