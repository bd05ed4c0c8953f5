import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as aot from "@kernlet/aot";
import { KernletError } from "@kernlet/tensor-types";
import { readTfliteMetadata } from "@kernlet/tflite";
import { describe, expect, test, vi } from "vitest";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { denseTensors, file, folder, identity, kernlet, model, report } from "./helpers.ts";

vi.mock("@kernlet/aot", { spy: true });

let folders = 0;
const newFolder = () => join(folder, `compiled-${folders++}`);
const contentsOf = (out) => readdirSync(out).map((name) => [name, readFileSync(join(out, name), "latin1")]);
const dense = model("FULLY_CONNECTED", denseTensors, { inputs: 1 });

async function compiled(path, ...args) {
  const out = newFolder();
  await report("compile", path, "--out", out, ...args);
  return { out, ...(await import(pathToFileURL(join(out, "model.mjs")).href)) };
}

test("the report has each file and its size", async () => {
  const out = newFolder();
  const { files } = await report("compile", dense, "--out", out);
  const written = contentsOf(out).map(([name, { length }]) => ({ path: join(out, name), bytes: length }));
  expect(files.toSorted((a, b) => (a.path < b.path ? -1 : 1))).toEqual(written);
});

test("the metadata is kept", async () => {
  const { loadModel } = await compiled(file(colorClassifier()));
  expect((await loadModel()).metadata).toEqual(await readTfliteMetadata(colorClassifier()));
  expect((await loadModel()).metadata.outputs[0].labels).toEqual(["red", "green", "blue"]);
});

test("--relaxed-simd changes the kernels", async () => {
  const folders = [newFolder(), newFolder()];
  await report("compile", dense, "--out", folders[0]);
  await report("compile", dense, "--out", folders[1], "--relaxed-simd");
  const [plain, relaxed] = folders.map((out) => readFileSync(join(out, "model.wasm")));
  expect(relaxed).not.toEqual(plain);
});

test("the flags for C reach its files", async () => {
  const out = newFolder();
  const toC = (...args) => report("compile", dense, "--target", "c", "--out", out, ...args);
  expect(await toC("--scalar")).toMatchObject({ target: { lanes: 1 }, needs: { weightBytes: expect.any(Number) } });
  const { target } = await toC("--vector-bits", "256", "--registers", "24", "--byte-dot", "u8", "--name", "wake");
  expect(target).toMatchObject({ lanes: 8, registers: 24, byteDot: "u8" });
  expect(readFileSync(join(out, "model.h"), "utf8")).toContain("int wake_run(");
});

test.each([
  [
    model("WHERE", [
      { type: "bool", shape: [3] },
      { type: "int64", shape: [1, 1] },
    ]),
    [],
    4,
    /WHERE needs JavaScript/,
  ],
  [identity({ name: "text", type: "string", shape: [1] }), [], 4, /"text" is string/],
  [dense, ["--name", "a-b"], 2, /--name/],
  [dense, ["--vector-bits", "100"], 2, /128, 256 or 512/],
  [dense, ["--relaxed-simd"], 2, /--relaxed-simd is not for --target c/],
])("refusal %# for C", async (path, args, code, message) => {
  const result = await kernlet("compile", path, "--target", "c", "--out", newFolder(), ...args);
  expect(result).toMatchObject({ code, error: expect.stringMatching(message) });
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
    [["--target", "c"], /"a=b" is float32\[-1, -1\]: give its sizes with --shape/],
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

describe("a fault in Kernlet is not called a damaged model", () => {
  const fault = () => {
    throw new RangeError("Invalid string length");
  };
  const failingFile = (fail) => () => ({
    inputs: [],
    outputs: [],
    files: { "model.bin": { [Symbol.iterator]: fail } },
  });
  const compileWith = (compile) => {
    vi.mocked(aot.compileToJavaScript).mockImplementationOnce(compile);
    return kernlet("compile", dense, "--out", newFolder());
  };

  test.each([
    ["compiles", fault],
    ["writes", failingFile(fault)],
  ])("while it %s", async (_, compile) => {
    expect(await compileWith(compile)).toMatchObject({
      code: 1,
      error: expect.stringContaining("Kernlet itself failed, with RangeError: Invalid string length"),
    });
  });

  test("though damage that shows only in writing is", async () => {
    const damage = () => {
      throw new KernletError("InvalidModel", "damaged model");
    };
    expect((await compileWith(failingFile(damage))).code).toBe(3);
  });
});
