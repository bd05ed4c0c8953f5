import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { runCase } from "@kernlet/conformance";
import { readTfliteMetadata } from "@kernlet/tflite";
import { describe, expect, test } from "vitest";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { compileToJavaScript } from "../src/compile/javascript/index.ts";
import { loadModel as loadWithHosts } from "../src/standalone/with-hosts.ts";
import { compileCase, modelCases, operatorCases } from "./compiled-cases.ts";
import { denseTensors, file, folder, identity, kernlet, model, report } from "./helpers.ts";

let folders = 0;
const newFolder = () => join(folder, `compiled-${folders++}`);
const contentsOf = (out) => readdirSync(out).map((name) => [name, readFileSync(join(out, name), "latin1")]);
const dense = model("FULLY_CONNECTED", denseTensors, { inputs: 1 });

async function compiled(path, ...args) {
  const out = newFolder();
  await report("compile", path, "--out", out, ...args);
  return { out, ...(await import(pathToFileURL(join(out, "model.mjs")).href)) };
}

/** Whether a case passes, or else why it was refused. */
async function check(testCase) {
  const { files, refusal } = compileCase(testCase, compileToJavaScript);
  if (refusal) return `${testCase.name}: ${refusal}`;
  const outcome = await runCase(testCase, () =>
    loadWithHosts({ wasm: files["model.wasm"], weights: files["model.bin"] }),
  );
  expect(outcome, testCase.name).toMatchObject({ verdict: "passed" });
  return "passed";
}

test("every operator case of fixed shapes passes, and the others are refused by naming an operator", async () => {
  const results = [];
  for (const testCase of operatorCases) results.push(await check(testCase));
  const refusals = results.filter((result) => result !== "passed");
  expect(refusals.filter((reason) => !/ahead of time: [A-Z_0-9]+ /.test(reason))).toEqual([]);
  expect(refusals.length).toBeLessThan(0.06 * results.length);
});

test.each(modelCases.map((item) => [item.name, item]))("%s passes", async (_, testCase) => {
  expect(await check(testCase)).toBe("passed");
});

test("model.mjs runs the model in a plain Node process, and is small", async () => {
  const { out } = await compiled(dense);
  const script = `const model = await (await import("./model.mjs")).loadModel();
    console.log(model.runSync({ x: new Float32Array([1, 2, 3, 4, 5, 6]) }).y.data.join());`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: out, encoding: "utf8" });
  expect(printed).toBe("3,3,3,3,7.5,7.5,7.5,7.5\n");
  const code = readFileSync(join(out, "model.mjs"));
  expect(gzipSync(code).length).toBeLessThan(10_000);
  expect(`${code}`).not.toMatch(/\bimport\s*["({*]/);
});

test("the metadata is kept", async () => {
  const { loadModel } = await compiled(file(colorClassifier()));
  expect((await loadModel()).metadata).toEqual(await readTfliteMetadata(colorClassifier()));
  expect((await loadModel()).metadata.outputs[0].labels).toEqual(["red", "green", "blue"]);
});

test("the same input gives the same bytes", async () => {
  expect(contentsOf((await compiled(dense)).out)).toEqual(contentsOf((await compiled(dense)).out));
});

test("the declarations have the model's own names and types, whatever the names hold", async () => {
  const name = 'a"; */ \u2028 \\ `x`\n';
  const { out, loadModel } = await compiled(
    identity({ name, shape: [2] }, { name: "__proto__", type: "int64", shape: [1] }),
  );
  expect((await loadModel()).inputs.map((input) => input.name)).toEqual([name, "__proto__"]);
  const key = JSON.stringify(name).replace("\u2028", "\\u2028");
  writeFileSync(
    join(out, "use.mts"),
    `import { loadModel } from "./model.mjs";
    using model = await loadModel();
    const outputs = model.runSync([new Float32Array(2), new BigInt64Array(1)]);
    export const data: Float32Array = outputs[${key}].data;
    // @ts-expect-error
    outputs.other;
    // @ts-expect-error
    model.runSync([new Int32Array(2), new BigInt64Array(1)]);`,
  );
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "NodeNext",
    target: "ESNext",
    lib: ["ESNext"],
    types: [],
  };
  writeFileSync(join(out, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["use.mts", "workerd.d.mts"] }));
  expect(execFileSync("npx", ["tsc", "-p", out], { encoding: "utf8" })).toBe("");
});

describe("--shape", () => {
  const dynamic = identity(
    { name: "a=b", shape: [1, 4], shapeSignature: [-1, -1] },
    { name: "c", shape: [1, 2], shapeSignature: [-1, 2] },
  );

  test.each(["a=b=3,5", "a=b=3x5", "a=b=[3, 5]"])("%s fixes an input, and a batch is 1 by default", async (shape) => {
    const { inputs } = await report("compile", dynamic, "--out", newFolder(), "--shape", shape);
    expect(inputs.map((input) => input.shape)).toEqual([
      [3, 5],
      [1, 2],
    ]);
  });

  test.each([
    [[], /"a=b" is float32\[-1, -1\]: give its sizes/],
    [["--shape", "3,5"], /must name its input/],
    [["--shape", "d=3"], /no input "d"/],
    [["--shape", "a=b=3,5", "--shape", "c=1,3"], /cannot take the shape \[1, 3\]/],
    [["--shape", "c=-1"], /takes NAME=SIZES/],
  ])("%j is refused", async (args, message) => {
    expect(await kernlet("compile", dynamic, "--out", newFolder(), ...args)).toMatchObject({
      code: 2,
      error: expect.stringMatching(message),
    });
  });
});

test("a failed compile leaves the folder as it was, and a good one leaves other files alone", async () => {
  const { out } = await compiled(dense);
  writeFileSync(join(out, "notes.txt"), "mine");
  const before = contentsOf(out);
  const reshape = model("RESHAPE", [{ shape: [4] }, { name: "sizes", type: "int32", shape: [2] }, { shape: [2, 2] }]);
  expect(await kernlet("compile", reshape, "--out", out)).toMatchObject({
    code: 4,
    error: expect.stringMatching(/RESHAPE .*"sizes"/),
  });
  expect(contentsOf(out)).toEqual(before);
  await report("compile", dense, "--out", out);
  expect(contentsOf(out)).toEqual(before);

  const blocked = newFolder();
  mkdirSync(join(blocked, "model.bin"), { recursive: true });
  expect((await kernlet("compile", dense, "--out", blocked)).code).toBe(6);
  expect(existsSync(join(blocked, "model.mjs"))).toBe(false);
});

test("files that are missing, damaged, of another format or of another model are named", async () => {
  const { out, loadModel } = await compiled(dense);
  const weights = readFileSync(join(out, "model.bin"));
  const other = readFileSync(join((await compiled(identity({ shape: [1] }))).out, "model.wasm"));
  const failure = (options) => loadModel(options).catch(({ code, message }) => `${code} ${message}`);
  expect(await failure({ weights: pathToFileURL(join(out, "none")) })).toMatch(/^LoadFailed cannot load model.bin/);
  expect(await failure({ wasm: weights })).toMatch(/^LoadFailed cannot load model.wasm/);
  expect(await failure({ weights: Buffer.from("<!doctype html>") })).toMatch(/is not the output of kernlet compile/);
  expect(await failure({ weights: weights.subarray(0, -1) })).toMatch(/is cut short/);
  expect(await failure({ weights: weights.with(4, 2) })).toMatch(/has format 2/);
  expect(await failure({ wasm: other })).toMatch(/different runs/);
});
