import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { runCase } from "@kernlet/conformance";
import { expect, test } from "vitest";
import { compileToJavaScript } from "../src/index.ts";
import { loadModel as loadWithHosts } from "../src/standalone/with-hosts.ts";
import { compileCase, modelCases, operatorCases } from "./compiled-cases.ts";
import { dense, folderWith, identity, whole } from "./helpers.ts";

async function compiled(graph) {
  const out = await folderWith(compileToJavaScript(graph).files);
  return { out, ...(await import(pathToFileURL(join(out, "model.mjs")).href)) };
}

/** Whether a case passes, or else why it was refused. */
async function check(testCase) {
  const { files, refusal } = compileCase(testCase, compileToJavaScript);
  if (refusal) return `${testCase.name}: ${refusal}`;
  const outcome = await runCase(testCase, () =>
    loadWithHosts({ wasm: whole(files["model.wasm"]), weights: whole(files["model.bin"]) }),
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
  expect(gzipSync(code).length).toBeLessThan(14_800);
  expect(`${code}`).not.toMatch(/\bimport\s*["({*]/);
});

test("the same input gives the same bytes", async () => {
  const contents = () => Object.values(compileToJavaScript(dense).files).map((file) => whole(file).toString("latin1"));
  expect(contents()).toEqual(contents());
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
  expect(await failure({ weights: weights.with(4, 3) })).toMatch(/has format 3, and this model.mjs reads 1 to 2/);
  expect(await failure({ wasm: other })).toMatch(/different runs/);
});
