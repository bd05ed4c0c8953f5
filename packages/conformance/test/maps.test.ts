import { fileURLToPath } from "node:url";
import { loadCases, runCase } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";

const file = fileURLToPath(new URL("../onnx-cases/ml.jsonl", import.meta.url));
const [zipMap] = loadCases(file, (name) => name.includes("ZipMap"));

test("a ZipMap's output is a table, with its keys as labels in the file's order", async () => {
  const model = await loadModel(zipMap.model);
  expect(model.metadata?.outputs).toEqual([{ name: "maps", labels: ["9", "4", "6"], labelsFor: "positions" }, {}]);
  const { tensor } = zipMap.runs[0].inputs[0];
  expect((await model.run([tensor])).maps).toEqual(tensor);
});

test.each([[["4", "9", "6"]], [["9", "4", "7"]], [undefined]])(
  "a table with the labels %j is wrong",
  async (labels) => {
    const mislabelled = async (bytes: Uint8Array) =>
      Object.assign(await loadModel(bytes), { metadata: { outputs: [{ labels }] } });
    expect((await runCase(zipMap, mislabelled)).verdict).toBe("wrong");
  },
);
