import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeNpy } from "@kernlet/npy";
import { KernletError, tensor } from "@kernlet/tensor-types";
import { afterAll, expect, test } from "vitest";
import { checkCorpus } from "../src/check-corpus.ts";

const root = mkdtempSync(join(tmpdir(), "conformance-"));
afterAll(() => rmSync(root, { recursive: true }));
const byte = (value) => tensor("uint8", [1], [value]);

/** Stands in for `loadModel`. A "model" is one word that says how it behaves; a good one adds up its inputs. */
async function load(bytes) {
  const behaviour = Buffer.from(bytes).toString();
  if (behaviour === "refuses") throw new KernletError("InvalidShape", "refused");
  const total = byte(0);
  const runnable = (input, output) => ({
    inputs: [{ name: input }],
    outputs: [{ name: output }],
    async run(inputs) {
      if (behaviour === "traps") throw new RangeError("out of bounds");
      const { data } = inputs[input] ?? inputs[0];
      total.data[0] += data[0] + (behaviour === "miscounts" ? 1 : 0);
      if (behaviour === "scribbles") data[0] = 99;
      return { [output]: behaviour === "reuses" ? total : structuredClone(total) };
    },
  });
  const main = runnable(behaviour === "misnames" ? "w" : "x", "y");
  return { ...main, signatures: { sum: runnable("a", "b") }, dispose() {} };
}

function line(name, behaviour, { input = "x", output = "y", ...rest } = {}) {
  const record = (name, value) => ({ name, dtype: "uint8", shape: [1], data: btoa(String.fromCharCode(value)) });
  const runs = [2, 4].map((total) => ({ inputs: [record(input, 2)], outputs: [record(output, total)] }));
  return JSON.stringify({ name, model: btoa(behaviour), runs, ...rest });
}

function corpus(...lines) {
  const folder = mkdtempSync(join(root, "corpus-"));
  writeFileSync(join(folder, "cases.jsonl"), `${lines.join("\n")}\n`);
  return folder;
}

async function check(folder, options = {}) {
  const lines = [];
  const print = (text) => lines.push(text);
  const failed = await checkCorpus([folder], { load, knownFailures: new Map(), print, ...options });
  return { failed, text: lines.join("\n"), last: lines.at(-1) };
}

test("finds operator cases and model folders under one parent", async () => {
  const parent = corpus(
    line("SUM/plain", "good"),
    line("SUM/s", "good", { signature: "sum", input: "a", output: "b" }),
  );
  const folder = join(parent, "models", "adder");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "model.tflite"), "miscounts");
  writeFileSync(join(folder, "seven.npy"), writeNpy(byte(7)));
  const outputs = [{ name: "y", file: "seven.npy", atol: 1, rtol: 0 }];
  const runs = [{ inputs: [{ name: "x", file: "seven.npy" }], outputs }];
  writeFileSync(join(folder, "case.json"), JSON.stringify({ runs }));

  expect(await check(parent)).toMatchObject({ failed: 0, last: "3 passed, 0 failed" });
  expect((await check(parent)).text).toContain("SUM 2/2, adder 1/1");
  expect((await check(folder)).last).toBe("1 passed, 0 failed");
  expect((await check(parent, { only: /plain|adder/ })).last).toBe("2 passed, 0 failed");
});

test.each([
  ["miscounts", {}, /Silently wrong.*run 0: output "y".*got 3, want 2, tolerance 0/s],
  ["reuses", {}, /Silently wrong.*run 0: output "y".*got 4, want 2/s],
  ["scribbles", {}, /Silently wrong.*input "x" was changed/s],
  ["misnames", {}, /Silently wrong.*wrong input names/s],
  ["good", { output: "z" }, /Silently wrong.*wrong output names/s],
  ["good", { signature: "other" }, /Silently wrong.*no signature "other"/s],
  ["good", { why: "It is broken." }, /Silently wrong.*no error was raised/s],
  ["refuses", {}, /Failed with an error.*InvalidShape: refused/s],
  ["traps", { why: "It is broken." }, /Failed with an error.*not a KernletError: RangeError/s],
])("fails a model that %s on %j", async (behaviour, fields, message) => {
  const { failed, text, last } = await check(corpus(line("case", behaviour, fields)));
  expect([failed, last]).toEqual([1, "0 passed, 1 failed"]);
  expect(text).toMatch(message);
});

test("passes a reject that raises a KernletError", async () => {
  expect((await check(corpus(line("reject", "refuses", { why: "It is broken." })))).last).toBe("1 passed, 0 failed");
});

test("reports a known failure apart, and fails one that passes", async () => {
  const knownFailures = new Map([["listed", "It rounds up."]]);
  const failing = await check(corpus(line("listed", "miscounts")), { knownFailures });
  expect(failing.failed).toBe(0);
  expect(failing.text).toMatch(/Known failures \(1\)\n {2}listed: It rounds up/);
  const passing = await check(corpus(line("listed", "good")), { knownFailures });
  expect(passing.failed).toBe(1);
  expect(passing.text).toMatch(/remove them from known-failures.json/);
});

test("refuses to succeed on nothing", async () => {
  await expect(check(join(root, "absent"))).rejects.toThrow(/does not exist/);
  await expect(check(corpus())).rejects.toThrow(/holds no/);
  await expect(check(corpus(line("a", "good")), { only: /b/ })).rejects.toThrow(/matches \/b\//);
  await expect(check(corpus(line("a", "good", { runs: [] })))).rejects.toThrow(/records no output/);
  await expect(check(corpus(line("a", "good"), "{"))).rejects.toThrow(/cases.jsonl:2/);
});
