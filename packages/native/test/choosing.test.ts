import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel, tensor } from "kernlet";
import { describe, expect, test, vi } from "vitest";
import * as built from "../../kernlet/dist/node.js";
import * as web from "../../kernlet/src/index.ts";
import { adder, failure, fileOf, unary } from "../../kernlet/test/models.ts";
import { floats, valuesOf } from "../../kernlet/test/places.ts";
import { externalAdder, onnxAdder, raw } from "../../onnx/test/build-model.ts";
import { litterIn, spyCompiler, useNative } from "./support.ts";

const newFolder = useNative();

function underFile() {
  const file = join(newFolder(), "file");
  writeFileSync(file, "");
  return join(file, "cache");
}

test.each([
  ["no compiler", () => vi.stubEnv("PATH", "") && {}, /no cc, gcc or clang on PATH.*Install a C compiler/],
  ["a missing compiler", () => ({ compiler: "cc-0" }), /no compiler "cc-0".*Install a C compiler/],
  ["a missing KERNLET_CC", () => vi.stubEnv("KERNLET_CC", "cc-1") && {}, /no compiler "cc-1"/],
  ["a silent failure", () => ({ compiler: "false" }), /failed with "exit code 1".*gcc 12 or later/],
  ["a compiler that writes nothing", () => ({ compiler: "true" }), /compiler ".*true".*gcc 12 or later/],
  ["bad KERNLET_CFLAGS", () => vi.stubEnv("KERNLET_CFLAGS", "-O1 -fbogus") && {}, /failed with.*-fbogus/],
  ["an unwritable cache", () => ({ cache: underFile() }), /cannot write to the cache.*ENOTDIR.*KERNLET_CACHE/],
])("%s gives the remedy, or the next device", async (_, arrange, message) => {
  const cache = newFolder();
  const native = { cache, ...arrange() };
  const error = await loadModel(adder(), { device: "native", native }).catch((error) => error);
  expect(error).toMatchObject({ code: "DeviceUnavailable", message: expect.stringMatching(message) });
  expect((await loadModel(adder(), { device: ["native", "wasm"], native })).device).toBe("wasm");
  expect(litterIn(cache)).toEqual([]);
});

describe.each([false, true])(
  "with worker: %s, where only the model's code cannot be had, the next device gets",
  (worker) => {
    const weights = () => new Uint8Array(floats(10, 20).buffer);
    async function fallBack(source, options = {}, x = floats(1, 2)) {
      await loadModel(fileOf(unary({ name: "ABS" })), { device: "native" });
      const settings = { device: ["native", "wasm"], native: { compiler: "cc-0" }, worker, ...options };
      const model = await built.loadModel(source, settings);
      const values = await valuesOf(model.run(x));
      model.dispose();
      return [model.device, ...values.slice(0, 2)];
    }

    test("external data from a response", async () => {
      const externalData = { data: new Response(weights()) };
      expect(await fallBack(externalAdder("data"), { externalData })).toEqual(["wasm", 11, 22]);
    });

    test("external data from beside the model", async () => {
      const folder = newFolder();
      writeFileSync(join(folder, "data"), weights());
      writeFileSync(join(folder, "model.onnx"), externalAdder("data"));
      expect(await fallBack(join(folder, "model.onnx"))).toEqual(["wasm", 11, 22]);
    });

    test("a file that is read in ranges", async () => {
      const [path, width] = [join(newFolder(), "model.onnx"), 2 ** 22 + 16];
      const values = new Float32Array(width).fill(7);
      writeFileSync(path, onnxAdder(1, raw("w", tensor("float32", [width], values)), width));
      expect(await fallBack(path, {}, values)).toEqual(["wasm", 14, 14]);
    });
  },
);

test.each([
  [null],
  ["gcc"],
  [{ cache: "" }],
  [{ compiler: 1 }],
  [{ flags: "-O1" }],
  [{ flags: ["a\0"] }],
  [{ cpu: "z80" }],
])("native: %j is refused, even with another device to try", async (native) => {
  expect(await failure(loadModel(adder(), { device: ["native", "wasm"], native }))).toMatch(/^InvalidArgument: native/);
});

test("native code is never chosen unasked", async () => {
  const [cache, { compiler, calls }] = [newFolder(), spyCompiler(newFolder())];
  vi.stubEnv("KERNLET_DEVICE", "native");
  for (const device of [undefined, ["webgpu", "wasm"], ["wasm", "native"]]) {
    expect((await loadModel(adder(), { device, native: { cache, compiler } })).device).toBe("wasm");
  }
  expect([calls(), readdirSync(cache)]).toEqual([[], []]);
});

test("the entry for the web has none", async () => {
  expect(await failure(web.loadModel(adder(), { device: "native" }))).toMatch(/^DeviceUnavailable: .*entry for Node/);
  expect((await web.loadModel(adder(), { device: ["native", "wasm"] })).device).toBe("wasm");
});
