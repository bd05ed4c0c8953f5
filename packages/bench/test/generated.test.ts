import { runCase } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";
import { classifier, convolutions, upsampler } from "../src/generated/convolutional.ts";
import { lstmCase } from "../src/generated/lstm.ts";
import { noise } from "../src/generated/noise.ts";

test("the generated LSTM gives what its plain loops do", async () => {
  expect(await runCase(lstmCase(5), loadModel)).toEqual({ verdict: "passed", details: [] });
});

test.each([
  ["convolutions", convolutions([1, -1, -1, 3], [8, 2]), [1, 5, 7, 3], [1, 5, 7, 2]],
  ["classifier", classifier(), [3, 16, 16, 3], [3, 10]],
  ["upsampler", upsampler(4), [1, 3, 5, 4], [1, 6, 10, 4]],
])("the generated %s takes a size that its file leaves open", async (_, file, from, to) => {
  const [{ shape, data }] = Object.values((await loadModel(file)).runSync(noise(from, 0)));
  expect(shape).toEqual(to);
  expect(new Set(data).size).toBeGreaterThan(data.length / 4);
});
