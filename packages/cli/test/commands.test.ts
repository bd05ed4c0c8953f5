import { expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { denseTensors, file, kernlet, model, npy, report } from "./helpers.ts";

const dense = model("FULLY_CONNECTED", denseTensors, {
  inputs: 1,
  signatures: [{ key: "predict", inputs: { rows: 0 }, outputs: { scores: 2 } }],
  metadata: { note: new Uint8Array(5) },
});
const briefly = ["--seconds", "0.01"];

test("inspect describes a model", async () => {
  const description = await report("inspect", dense);
  expect(description).toMatchObject({
    loads: true,
    inputs: [{ name: "x", dtype: "float32", shape: [2, 3] }],
    outputs: [{ name: "y", shape: [2, 4] }],
    signatures: [{ name: "predict", inputs: [{ name: "rows" }], outputs: [{ name: "scores" }] }],
    operators: [{ name: "FULLY_CONNECTED", count: 1 }],
    constants: [{ dtype: "float32", values: 12, bytes: 48 }],
    multiplyAdds: { count: 24, estimated: false },
    blocks: [{ name: "note", bytes: 5 }],
  });
  expect(description.memoryBytes).toBeGreaterThan(48);
  expect((await kernlet("inspect", dense)).out).toMatch(/Signature predict\n +input +rows +float32\[2, 3]/);
});

test("inspect describes a model that cannot run, and lists all that it lacks", async () => {
  const quantized = { name: "z", type: "int8", shape: [2, 4], quantization: { scale: [0.25], zeroPoint: [3] } };
  const operators = [
    { name: "FULLY_CONNECTED", inputs: [0, 1], outputs: [2] },
    { name: "custom:Second", inputs: [2], outputs: [3] },
    { name: "custom:First", inputs: [3], outputs: [4] },
  ];
  const tensors = [...denseTensors, { shape: [2, 4] }, quantized];
  const path = file(buildModel({ subgraphs: [{ tensors, operators, inputs: [0], outputs: [4] }] }));
  expect(await report("inspect", path)).toMatchObject({
    loads: false,
    problem: { code: "UnsupportedOperator" },
    missingOperators: ["First", "Second"],
    multiplyAdds: { count: 24, estimated: true },
  });
  const { out } = await kernlet("inspect", path);
  expect(out).toContain("no: it needs First, Second");
  expect(out).toContain("scale 0.25, zero point 3");
});

test("bench reports times and a profile", async () => {
  const { inputs, warm, profile } = await report("bench", dense, "--profile", ...briefly);
  expect(inputs).toEqual({ types: ["float32[2, 3]"], generated: true });
  expect(warm.fastest).toBeLessThanOrEqual(warm.median);
  expect(warm.median).toBeLessThanOrEqual(warm.p90);
  expect(profile.operators).toMatchObject([{ label: "FULLY_CONNECTED", multiplyAdds: 24 }]);
  expect(profile.ceiling).toBeGreaterThan(0);
  expect((await kernlet("bench", dense, "--profile", ...briefly)).out).toMatch(/Warm run.*By kernel.*By operator/s);
});

test("bench takes a dynamic shape from the file's example, or from the input given", async () => {
  const dynamic = model("RELU", [{ shape: [2, 3], shapeSignature: [-1, 3] }, { shape: [2, 3] }]);
  expect((await report("bench", dynamic, ...briefly)).inputs.types).toEqual(["float32[2, 3]"]);
  expect((await report("bench", dynamic, npy("float32", [3], [1, 2, 3]), ...briefly)).inputs).toEqual({
    types: ["float32[1, 3]"],
    generated: false,
  });
});

test.each(["--threads=0", "--threads=1.5", "--seconds=soon", "--seconds=61"])("bench refuses %s", async (option) => {
  expect((await kernlet("bench", dense, option)).code).toBe(2);
});

test("no name from a model reaches the terminal raw", async () => {
  const name = "a\u001b[2J\u009b\u202e\r\nb";
  const tensors = [
    { name, shape: [1] },
    { name: `${name}2`, shape: [1] },
  ];
  const extras = {
    signatures: [{ key: name, inputs: { [name]: 0 }, outputs: { [name]: 1 } }],
    metadata: { [name]: new Uint8Array(1) },
  };
  for (const path of [model("RELU", tensors, extras), model(`custom:${name}`, tensors, extras)]) {
    for (const args of [
      ["inspect", path],
      ["run", path],
      ["run", path, npy("float32", [1], [1])],
    ]) {
      for (const { out, error } of [await kernlet(...args), await kernlet(...args, "--json")]) {
        expect(out + error).toContain("u001b");
        expect((out + error).replaceAll(/\n(?!b)/g, "")).toMatch(/^[ -~]*$/);
      }
    }
    expect((await report("inspect", path)).inputs[0].name).toBe(name);
  }
});

test.each([[[]], [["run"]], [["inspect"]], [["bench"]]])("the help of kernlet %j has examples", async (command) => {
  expect(await kernlet(...command, "--help")).toMatchObject({ code: 0, out: expect.stringContaining("Examples:") });
});
