import { fileURLToPath } from "node:url";
import { loadCases, readKnownFailures, runCase } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import { expect, test, vi } from "vitest";
import { unaryOnnx } from "../../onnx/test/build-model.ts";
import { useDawn } from "../../webgpu/test/gpu.ts";

useDawn();

/** Each case compiles shaders, so only one in so many runs here. `pnpm conformance --device webgpu` runs them all. */
const STRIDE = 41;

test.each(["cases", "onnx-cases"])("a share of the %s passes on WebGPU", async (folder) => {
  const [known, failures] = [readKnownFailures(), []];
  let count = 0;
  const isWanted = (name) => count++ % STRIDE === 0 && !known.has(name);
  for (const testCase of loadCases(fileURLToPath(new URL(`../${folder}`, import.meta.url)), isWanted)) {
    const { verdict, details } = await runCase(testCase, (bytes) => loadModel(bytes, { device: "webgpu" }));
    if (verdict !== "passed") failures.push(`${testCase.name}: ${details.join("; ")}`);
  }
  expect(count).toBeGreaterThan(10 * STRIDE);
  expect(failures).toEqual([]);
});

test("a list of devices gives the first that is available", async ({ onTestFinished }) => {
  const deviceFor = async (device) => (await loadModel(unaryOnnx("Relu"), { device })).device;
  expect([await deviceFor(["webgpu", "wasm"]), await deviceFor(["wasm", "webgpu"])]).toEqual(["webgpu", "wasm"]);
  vi.stubGlobal("navigator", {});
  onTestFinished(() => vi.unstubAllGlobals());
  expect(await deviceFor(["webgpu", "wasm"])).toBe("wasm");
  await expect(deviceFor("webgpu")).rejects.toMatchObject({ code: "DeviceUnavailable" });
  for (const bad of ["cuda", [], null]) await expect(deviceFor(bad)).rejects.toMatchObject({ code: "InvalidArgument" });
});
