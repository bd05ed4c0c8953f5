import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { file, folder, identity, kernlet, model, npy, report } from "./helpers.ts";

const briefly = ["--seconds", "0.01"];
const keras = model(
  "RELU",
  [
    { name: "serving_default_features:0", shape: [1, 2] },
    { name: "y", shape: [1, 2] },
  ],
  {
    signatures: [{ key: "serving_default", inputs: { features: 0 }, outputs: { scores: 1 } }],
  },
);

describe("--memory-limit", () => {
  const large = model("RELU", [
    { name: "x", shape: [2 ** 20] },
    { name: "y", shape: [2 ** 20] },
  ]);
  const input = npy("float32", [2 ** 20], new Float32Array(2 ** 20));

  test.each([
    ["run", input],
    ["bench", ...briefly],
    ["compile", "--out", join(folder, "js")],
    ["compile", "--out", join(folder, "c"), "--target", "c"],
  ])("holds for %s, whose message names it", async (command, ...args) => {
    expect(await kernlet(command, large, ...args, "--memory-limit", "1MB")).toMatchObject({
      code: 3,
      error: expect.stringContaining("is 1000000; set it with --memory-limit"),
    });
    expect((await kernlet(command, large, ...args, "--memory-limit", "20MB")).code).toBe(0);
  });

  test.each([
    ["70000", 70000],
    ["500 kB", 500_000],
    ["1.5mb", 1_500_000],
    ["2MiB", 2 ** 21],
    ["512K", 2 ** 19],
    ["0.001GB", 1_000_000],
  ])("%j is %i bytes", async (size, bytes) => {
    const { problem } = await report("inspect", large, "--memory-limit", size);
    expect(problem.message).toContain(`is ${bytes}; set it with --memory-limit`);
  });

  test("may be all that WebAssembly addresses", async () => {
    expect((await report("inspect", large, "--memory-limit", "4GiB")).loads).toBe(true);
  });

  test.each(["", "0", "-1", "much", "1,5GB", "2 PB", "4.1GiB"])("%j is refused", async (size) => {
    expect(await kernlet("inspect", large, "--memory-limit", size)).toMatchObject({
      code: 2,
      error: expect.stringContaining("500MB"),
    });
  });
});

describe("--shape", () => {
  test.each(["2,3", "features=2x3", "serving_default_features:0=2,3"])("%s replaces a fixed shape", async (shape) => {
    expect((await report("inspect", keras, "--shape", shape)).outputs[0].shape).toEqual([2, 3]);
    expect((await report("bench", keras, "--shape", shape, ...briefly)).inputs.types).toEqual(["float32[2, 3]"]);
    const { outputs } = await report("run", keras, file("[1, -2, 3, 4, 5, 6]", "six.json"), "--shape", shape);
    expect(outputs[0]).toMatchObject({ shape: [2, 3], summary: { first: [1, 0, 3, 4, 5, 6] } });
  });

  test("beats the file's example of a dynamic shape", async () => {
    const dynamic = identity({ name: "x", shape: [2, 3], shapeSignature: [-1, 3] });
    expect((await report("bench", dynamic, "--shape", "5,3", ...briefly)).inputs.types).toEqual(["float32[5, 3]"]);
  });

  test("reaches a signature with a subgraph of its own", async () => {
    const subgraphs = ["a", "b"].map((name) => ({ tensors: [{ name, shape: [1] }], inputs: [0], outputs: [0] }));
    const signatures = [{ key: "other", subgraph: 1, inputs: { in: 0 }, outputs: { out: 0 } }];
    const described = await report("inspect", file(buildModel({ subgraphs, signatures })), "--shape", "in=4");
    expect([described, ...described.signatures].map(({ outputs }) => outputs[0].shape)).toEqual([[1], [4]]);
  });

  test.each(["run", "bench", "inspect"])("%s refuses an unknown name", async (command) => {
    expect(await kernlet(command, keras, "--shape", "z=1")).toMatchObject({
      code: 2,
      error: expect.stringContaining('no input "z"'),
    });
  });
});

test("a signature's name does for an input of the main graph, in an argument and in JSON", async () => {
  const named = file('{ "features": [-1, 2] }', "named.json");
  expect((await report("run", keras, `features=${named}`)).outputs[0].summary.first).toEqual([0, 2]);
  expect((await kernlet("run", keras, `features=${named}`, `serving_default_features:0=${named}`)).error).toContain(
    "twice",
  );
});

test("--seed makes samples repeatable", async () => {
  const tensors = [
    { type: "int32", shape: [1], data: Int32Array.of(6) },
    { name: "y", shape: [6] },
  ];
  const sampler = model("RANDOM_UNIFORM", tensors, { inputs: 0 });
  const samples = async (seed) => (await report("run", sampler, "--seed", seed)).outputs[0].summary.first;
  expect(await samples("7")).toEqual(await samples("7"));
  expect(await samples("7")).not.toEqual(await samples("8"));
});
