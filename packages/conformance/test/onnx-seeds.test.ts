import { fileURLToPath } from "node:url";
import { loadCases } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";

const cases = [...loadCases(fileURLToPath(new URL("../onnx-cases/sampling.jsonl", import.meta.url)))];

const load = (what, options) =>
  loadModel(cases.find(({ name }) => name === `RandomUniformLike/${what}`).model, options);
const draw = (model) => [...model.runSync([new Float32Array(6)]).out0.data];

test("each run draws new samples, until a reset", async () => {
  const model = await load("range");
  const first = draw(model);
  expect(draw(model)).not.toEqual(first);
  model.reset();
  expect(draw(model)).toEqual(first);
});

test.each([
  ["range", undefined, undefined, false],
  ["range", 7, 7, true],
  ["range", 7, 8, false],
  ["seeded", undefined, undefined, true],
  ["seeded", undefined, 7, false],
])("two loads of the %s case, with the seeds %s and %s, draw the same: %s", async (what, one, other, isSame) => {
  const [a, b] = await Promise.all([one, other].map(async (seed) => `${draw(await load(what, { seed }))}`));
  expect(a === b).toBe(isSame);
});
