import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { installDawn } from "@kernlet/conformance";
import { afterEach, describe, expect, test, vi } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { denseTensors, file, folder, kernlet, model, npy, report } from "./helpers.ts";

const gpu = await installDawn({ software: true });
afterEach(() => vi.unstubAllGlobals());

const onGpu = ["--device", "webgpu"];
const briefly = ["--seconds", "0.01"];
const dense = model("FULLY_CONNECTED", denseTensors, {
  inputs: 1,
  signatures: [{ key: "predict", inputs: { rows: 0 }, outputs: { scores: 2 } }],
});
const rows = npy("float32", [2, 3], [1, 2, 3, 4, 5, 6]);

/** ABS suits a GPU, WGSL has no float64 for CAST, and WHERE is a host step. */
const mixed = file(
  buildModel({
    subgraphs: [
      {
        tensors: [
          { name: "x", shape: [4] },
          { name: "sizes", shape: [4] },
          { name: "places", type: "int64", shape: [4, 1] },
          { name: "wide", type: "float64", shape: [4] },
        ],
        operators: [
          { name: "ABS", inputs: [0], outputs: [1] },
          { name: "WHERE", inputs: [1], outputs: [2] },
          { name: "CAST", inputs: [0], outputs: [3] },
        ],
        inputs: [0],
        outputs: [2, 3],
      },
    ],
  }),
);

test.each([[[]], [["--signature", "predict"]]])("run %j gives on WebGPU what it does on the CPU", async (flags) => {
  const printed = await kernlet("run", dense, rows, ...flags, ...onGpu);
  expect(printed.out).toContain("[3, 3, 3, 3, 7.5, 7.5, 7.5, 7.5]");
  expect(printed).toEqual(await kernlet("run", dense, rows, ...flags));
});

test("inspect lists the steps that stay on the CPU", async () => {
  const { device, placement } = await report("inspect", mixed, ...onGpu);
  expect(device).toMatchObject({ name: "webgpu", software: true, float16: false });
  expect(placement.onCpu).toContainEqual(expect.objectContaining({ label: "WHERE", kernel: "host", calls: 1 }));
  expect(new Set(placement.onCpu.map(({ label }) => label))).toEqual(new Set(["WHERE", "CAST"]));
  expect(placement.steps).toBeGreaterThan(placement.onCpu.length);
  const { out } = await kernlet("inspect", mixed, ...onGpu);
  expect(out).toMatch(/^Device +webgpu, .*in software\nSteps on the CPU +\d of \d$/m);
  expect(out).toMatch(/^ +\d +1 +WHERE +host$/m);
});

test("inspect says when no step stays on the CPU, and when it cannot tell", async () => {
  expect((await kernlet("inspect", dense, ...onGpu)).out).toMatch(
    /^Multiply-adds +24\n.*\nSteps on the CPU +none of 1$/m,
  );
  const reshape = model("RESHAPE", [{ shape: [4] }, { type: "int32", shape: [2] }, { shape: [2, 2] }]);
  expect(await report("inspect", reshape, ...onGpu)).toMatchObject({
    loads: true,
    placement: { problem: { message: expect.stringContaining("RESHAPE") } },
  });
  expect((await kernlet("inspect", reshape, ...onGpu)).out).toMatch(/^Steps on the CPU +unknown, since /m);
});

test("bench names the adapter and each step's device, and warns of an adapter in software", async () => {
  const { out, error } = await kernlet("bench", mixed, "--profile", ...briefly, ...onGpu);
  expect(out).toMatch(/^Device +webgpu, /m);
  expect(out).toMatch(/ webgpu +ABS /);
  expect(out).toMatch(/ cpu +WHERE +host$/m);
  expect(out).not.toMatch(/ceiling|Threads/);
  expect(error).toMatch(/^warning: this adapter imitates a GPU/);
});

test("reports say nothing of the default device", async () => {
  expect(Object.keys(await report("bench", dense, ...briefly))).not.toContain("device");
  expect(await kernlet("inspect", mixed, "--device", "wasm")).toEqual(await kernlet("inspect", mixed));
  expect((await kernlet("inspect", mixed, "--json")).out).not.toMatch(/device|placement/);
});

test("--float16 is used, or else a warning says why not", async () => {
  const hasFloat16 = (await gpu.requestAdapter()).features.has("shader-f16");
  const { out, error } = await kernlet("inspect", dense, "--float16", "--json", ...onGpu);
  expect([JSON.parse(out).device.float16, error.includes("NoFloat16")]).toEqual([hasFloat16, !hasFloat16]);
});

test.each([
  [["--device", "cuda"], "Allowed choices are wasm, webgpu, native"],
  [["--float16"], "--float16 is for a GPU, and --device is wasm"],
  [["--threads", "2", ...onGpu], "--threads is for the CPU, and --device is webgpu"],
])("%j is refused", async (flags, message) => {
  expect(await kernlet("bench", dense, ...flags)).toEqual({
    code: 2,
    out: "",
    error: expect.stringContaining(message),
  });
});

test.each(["run", "inspect", "bench"])(
  "%s has an exit code for a host whose WebGPU has no adapter",
  async (command) => {
    vi.stubGlobal("navigator", { gpu: { requestAdapter: async () => null } });
    expect(await kernlet(command, dense, ...onGpu)).toEqual({
      code: 7,
      out: "",
      error: expect.stringContaining("no adapter"),
    });
  },
);

describe("the built command", () => {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const runFrom = (home, ...flags) =>
    spawnSync(process.execPath, [join(home, "dist/main.js"), "run", dense, rows, ...flags], {
      encoding: "utf8",
      timeout: 100_000,
    });

  test("starts Dawn, and exits by itself", () => {
    expect(runFrom(root, ...onGpu)).toMatchObject({ status: 0, stdout: expect.stringContaining("7.5") });
  });

  test("needs the package webgpu only for that device, and says how to get it", () => {
    const home = join(folder, "without-webgpu");
    for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(home, name), { recursive: true });
    for (const name of Object.keys(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).dependencies)) {
      const link = join(home, "node_modules", name);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(root, "node_modules", name), link, "junction");
    }
    expect(runFrom(home).status).toBe(0);
    expect(runFrom(home, ...onGpu)).toMatchObject({ status: 7, stderr: expect.stringContaining("npm install webgpu") });
  });
});
