import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readNpy } from "@kernlet/npy";
import { expect, test } from "vitest";
import { file, folder, identity, kernlet, model, npy, report } from "./helpers.ts";

const subtract = model(
  "SUB",
  ["a", "b=c", "difference"].map((name) => ({ name, shape: [1, 3] })),
  { signatures: [{ key: "minus", inputs: { right: 1, left: 0 }, outputs: { result: 2 } }] },
);
const big = npy("float32", [1, 3], [10, 30, 20]);
const small = npy("float32", [1, 3], [1, 2, 3], "lr=0.1.npy");
const summaryOf = async (...args) => (await report("run", ...args)).outputs[0].summary;

test("prints each output's name, type, shape and summary", async () => {
  expect(await kernlet("run", subtract, big, small)).toEqual({
    code: 0,
    out: "difference  float32[1, 3]\n  [9, 28, 17]\n  min 9, max 28 at 1, mean 18\n",
    error: "",
  });
});

test.each([
  ["by name", [`b=c=${small}`, `a=${big}`]],
  ["by name and position", [small, `a=${big}`]],
  ["as float64 without a batch dimension", [npy("float64", [3], [10, 30, 20]), small]],
  ["in a signature's order", [small, big, "--signature", "minus"]],
  ["by a signature's names", [`left=${big}`, `right=${small}`, "--signature", "minus"]],
])("takes inputs %s", async (_, args) => {
  expect((await summaryOf(subtract, ...args)).first).toEqual([9, 28, 17]);
});

test("narrows integers only where they keep their values", async () => {
  const ids = identity({ name: "ids", type: "int32", shape: [1, 1], shapeSignature: [1, -1] });
  expect((await summaryOf(ids, npy("int64", [2], [-(2 ** 31), 2 ** 31 - 1]))).first).toEqual([-(2 ** 31), 2 ** 31 - 1]);
  expect((await kernlet("run", ids, npy("int64", [1], [2 ** 31]))).error).toContain("which holds 2147483648");
  expect((await kernlet("run", ids, npy("float64", [1], [1]))).code).toBe(5);
});

test("summarises a quantized output by its real numbers, and refuses bytes of the other sign", async () => {
  const quantized = identity({ name: "q", type: "int8", shape: [2], quantization: { scale: [0.5], zeroPoint: [1] } });
  expect(await summaryOf(quantized, npy("int8", [2], [2, 5]))).toMatchObject({ first: [0.5, 2], max: 2 });
  expect((await kernlet("run", quantized, npy("uint8", [2], [2, 5]))).code).toBe(5);
});

test.each([
  ["float32", [3], [Number.NaN, 1, Infinity], { first: ["NaN", 1, "Infinity"], min: 1, argmax: 2, nans: 1 }],
  ["float32", [0], [], { count: 0, first: [] }],
  ["float16", [1], Uint16Array.of(0x3e00), { first: [1.5] }],
  ["int64", [2], [1n, 2n ** 53n + 1n], { first: [1, "9007199254740993"] }],
  ["complex64", [1], [1, -2], { count: 1, first: [[1, -2]] }],
  ["string", [2], ["a", "é"], { first: ["a", "é"] }],
])("summarises %s %j", async (type, shape, values, summary) => {
  const args = [identity({ name: "x", type, shape }), npy(type, shape, values)];
  expect(await summaryOf(...args)).toMatchObject(summary);
  expect((await kernlet("run", ...args)).out).toMatch(new RegExp(`^x  ${type}\\[${shape}]\n  \\[`));
});

test("writes each output to a file of its own inside the folder, whatever its name", async () => {
  const names = ["../up", "a:0", "A/0", "nul", "", "__proto__", "x".repeat(300)];
  const out = join(folder, "new", "results");
  const inputs = names.map((_, i) => npy("float32", [1], [i]));
  const { outputs } = await report(
    "run",
    identity(...names.map((name) => ({ name, shape: [1] }))),
    ...inputs,
    "-o",
    out,
  );
  const stems = ["_up", "a_0", "A_0-2", "_nul", "output", "__proto__", "x".repeat(100)];
  expect(outputs.map((output) => output.file)).toEqual(stems.map((stem) => join(out, `${stem}.npy`)));
  expect(readdirSync(out)).toHaveLength(names.length);
  expect(outputs.map((output) => readNpy(readFileSync(output.file)).data[0])).toEqual(names.map((_, i) => i));
});

const lookUp = model("GATHER", [
  { name: "table", shape: [1, 3] },
  { name: "row", type: "int32", shape: [1] },
  { name: "y", shape: [1, 3] },
]);

test.each([
  [1, "GATHER", [lookUp, big, npy("int32", [1], [7])]],
  [2, "missing required argument", []],
  [2, "unknown option", [subtract, "--fast"]],
  [2, 'input "b=c" has no file', [subtract, big]],
  [2, "too many files", [subtract, big, big, big]],
  [2, 'there is no input "z"', [subtract, `z=${big}`]],
  [2, "given twice", [subtract, `a=${big}`, `a=${big}`]],
  [2, 'the model has "minus"', [subtract, "--signature", "constructor"]],
  [3, "cannot read", [join(folder, "absent")]],
  [3, "not-a-model", [file("some text, and no model", "not-a-model")]],
  [4, "Mystery", [model("custom:Mystery", [{ shape: [1] }, { shape: [1] }])]],
  [5, "absent", [subtract, big, join(folder, "absent")]],
  [3, "it is a folder", [folder]],
  [5, "it is a folder", [subtract, big, folder]],
  [5, "npy", [subtract, big, subtract]],
  [5, "must be float32[1, 3], got float32[3, 1]", [subtract, big, npy("float32", [3, 1], [1, 2, 3])]],
  [5, "got uint8[1, 3]", [subtract, big, npy("uint8", [1, 3], [1, 2, 3])]],
  [6, "cannot write", [subtract, big, small, "--out", big]],
])("exits with %i and says %j, in one line or as JSON", async (code, words, args) => {
  const plain = await kernlet("run", ...args);
  expect(plain).toEqual({ code, out: "", error: expect.stringMatching(/^error: .*\n$/) });
  expect(plain.error).toContain(words);
  const json = await kernlet("run", ...args, "--json");
  expect(json).toMatchObject({ code, out: "" });
  expect(JSON.parse(json.error).error.message).toContain(words);
});
