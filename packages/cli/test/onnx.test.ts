import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import sharp from "sharp";
import { expect, test } from "vitest";
import { attribute, buildOnnx, externalAdder, node, port, unaryOnnx } from "../../onnx/test/build-model.ts";
import { file, folder, kernlet, npy, report } from "./helpers.ts";

const bytes = externalAdder("model.onnx_data", "rows");
const adder = file(bytes, "model.onnx");
file(Float32Array.of(10, 20), "model.onnx_data");

test("inspect counts the file's own operators, and its external data", async () => {
  expect(await report("inspect", adder)).toMatchObject({
    format: "onnx",
    loads: true,
    inputs: [{ name: "x", shape: [-1, 2] }],
    operators: [{ name: "Add", count: 1 }],
    fileBytes: bytes.length + 8,
  });
});

test("inspect describes a model that cannot run", async () => {
  const nodes = [node("Mystery", ["x"], ["a"]), node("Relu", ["x"], ["y"], { edge: attribute.int(1) })];
  const path = file(buildOnnx({ nodes, inputs: [port("x", [2])], outputs: [port("y", [2])] }));
  const { code, out } = await kernlet("inspect", path);
  expect(code).toBe(0);
  for (const line of [/Mystery +missing/, /Relu +missing/, /output +y +float32\[2\]/]) expect(out).toMatch(line);
});

test("run finds external data, and takes a list of one for a scalar", async () => {
  expect((await kernlet("run", adder, npy("float32", [1, 2], [1, 2]))).out).toContain("[11, 22]");
  expect((await kernlet("run", file(unaryOnnx("Neg", [])), npy("float32", [1], [4]))).out).toContain("-4");
});

test("run gives an image as planes", async () => {
  const photo = file(
    await sharp({ create: { width: 8, height: 6, channels: 3, background: "#00ff00" } })
      .png()
      .toBuffer(),
  );
  const model = file(unaryOnnx("GlobalAveragePool", ["n", 3, "h", "w"]));
  const { out } = await kernlet(
    "run",
    model,
    photo,
    "--range",
    "0,1",
    "--labels",
    file("red\ngreen\nblue"),
    "--top",
    "1",
  );
  expect(out).toMatch(/RGB planes.*\n +1\.000 +green\n$/);
});

test("bench makes up an image of open size, unless it is given a shape", async () => {
  const model = file(unaryOnnx("Relu", ["n", 3, "h", "w"]));
  const typesWith = async (...flags) => (await report("bench", model, "--seconds", "0.01", ...flags)).inputs.types;
  expect(await typesWith()).toEqual(["float32[1, 3, 224, 224]"]);
  expect(await typesWith("--shape", "2,3,4,5")).toEqual(["float32[2, 3, 4, 5]"]);
});

test("compile writes JavaScript that holds the external data, and C", async () => {
  await report("compile", adder, "--out", join(folder, "js"));
  const { loadModel } = await import(pathToFileURL(join(folder, "js/model.mjs")).href);
  expect([...(await loadModel()).runSync([Float32Array.of(1, 2)]).y.data]).toEqual([11, 22]);
  await report("compile", adder, "--target", "c", "--out", join(folder, "c"));
  expect(existsSync(join(folder, "c/model.c"))).toBe(true);
});

test.each(["absent.data", "../model.onnx_data"])("the location %s makes a bad model", async (location) => {
  const { code, error } = await kernlet("inspect", file(externalAdder(location)));
  expect([code, error]).toEqual([3, expect.stringContaining(location)]);
});
