import { fileURLToPath } from "node:url";
import { compareOutputs, loadCases } from "@kernlet/conformance";
import { expect, test } from "vitest";
import { startLiteRtInNode } from "../src/runtimes/litert-node.ts";

const file = fileURLToPath(new URL("../../conformance/cases/converted.jsonl", import.meta.url));
const converted = (name) => [...loadCases(file, (found) => found === `converted/${name}`)][0];
const load = await startLiteRtInNode("compat");

// The converter gives every model a signature, whose names are not the subgraph's.
test.each(["float32-attention-1", "int8-cnn-1"])(
  "LiteRT.js runs %s by its subgraph's order and names",
  async (name) => {
    const { model, runs } = converted(name);
    const session = await load(model, 1);
    expect(runs.length).toBeGreaterThan(0);
    for (const { inputs, outputs } of runs) {
      const tensors = session.run(inputs.map(({ tensor }) => tensor));
      const named = tensors.map((tensor, index) => ({ name: session.outputNames[index], tensor }));
      expect(compareOutputs(named, outputs)).toEqual([]);
    }
    session.dispose();
  },
);

test("says why LiteRT.js cannot run a model", async () => {
  await expect(load(converted("float32-cnn-dynamic-1").model, 1)).rejects.toThrow(/dynamic dimension/);
  await expect(load(converted("string-labels-1").model, 1)).rejects.toThrow(/element type/);
});
