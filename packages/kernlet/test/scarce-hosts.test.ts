import { availableParallelism } from "node:os";
import { compileKernel, defineKernel, portableWasmTarget } from "@kernlet/kerngen";
import { ThreadPool } from "@kernlet/runtime";
import { loadModel } from "kernlet";
import { afterEach, describe, expect, test, vi } from "vitest";
import { adder, apply, failure } from "./models.ts";
import { runScript } from "./script.ts";

const MIB = 2 ** 20;
const file = adder();

/** Prints the threads and the result of a run, or else the error. */
const attempt = (options = {}) => `
  const run = (model) => [model.threads, ...model.runSync([Float32Array.of(1, 2)]).y.data];
  const outcome = await loadModel(file, ${JSON.stringify(options)}).then(run, (error) => error.code + ": " + error.message);
  console.log(JSON.stringify(outcome));`;

/** Makes one of WebAssembly's constructors fail where `isRefused` says so. */
function refuse(name: "Memory" | "Instance", isRefused = (_) => true) {
  const construct = (target, args) => {
    if (isRefused(args[0])) throw new RangeError("Out of memory");
    return new target(...args);
  };
  vi.stubGlobal(
    "WebAssembly",
    Object.create(WebAssembly, { [name]: { value: new Proxy(WebAssembly[name], { construct }) } }),
  );
}

afterEach(() => vi.unstubAllGlobals());

describe.skipIf(availableParallelism() < 2)("threads", () => {
  test("reserve no more than memoryLimit, and name it when that is too much", async () => {
    refuse("Memory", ({ maximum }) => maximum > 256);
    const tooMuch = loadModel(file, { threads: 2, memoryLimit: 16 * MIB + 1 });
    expect(await failure(tooMuch)).toMatch(/^OutOfMemory: .*16777217 bytes.*lower memoryLimit/);
    using model = await loadModel(file, { threads: 2, memoryLimit: 16 * MIB });
    expect([model.threads, ...apply(model)]).toEqual([2, 11, 22]);
  });

  test.each([
    [0, /^MemoryLimit/],
    [1000.5, /^no error/],
    [Infinity, /^no error/],
  ])("take a memoryLimit of %d as one thread does", async (memoryLimit, outcome) => {
    expect(await failure(loadModel(file, { threads: 2, memoryLimit }).then((model) => model.dispose()))).toMatch(
      outcome,
    );
  });
});

test("without SharedArrayBuffer, a model runs on one thread, and a pool says why it cannot start", async () => {
  expect(await runScript(file, `delete globalThis.SharedArrayBuffer; ${attempt({ threads: 2 })}`)).toEqual([1, 11, 22]);
  vi.stubGlobal("SharedArrayBuffer", undefined);
  expect(() => new ThreadPool(2, vi.fn())).toThrow(expect.objectContaining({ code: "Unsupported" }));
});

test.each(["Memory", "Instance"] as const)(
  "a refused %s is OutOfMemory, for a model and for a kernel",
  async (name) => {
    const kernel = defineKernel("one", (k) => k.output("y", "f32").store(0, 1));
    // The host's probes are done by now.
    await loadModel(file);
    refuse(name);
    expect(await failure(loadModel(file))).toMatch(/^OutOfMemory: .*dispose of other models/);
    expect(() => compileKernel(kernel, portableWasmTarget)(new Float32Array(1))).toThrow(
      expect.objectContaining({ code: "OutOfMemory", message: expect.stringContaining(name.toLowerCase()) }),
    );
  },
);

describe.runIf(process.platform === "linux" && process.arch === "x64")("on x86 Linux", () => {
  const remedy = "--disable-wasm-trap-handler";

  test.runIf(process.allowedNodeEnvironmentFlags.has(remedy))("a low ulimit -v gets a remedy that works", async () => {
    const outcome = await runScript(file, attempt(), { addressGib: 4 });
    // Newer versions of Node take the remedy by themselves.
    if (typeof outcome === "string") expect(outcome).toMatch(new RegExp(`^OutOfMemory: .*${remedy}`));
    expect(await runScript(file, attempt(), { addressGib: 4, nodeFlags: [remedy] })).toEqual([1, 11, 22]);
  });

  test("a CPU without SIMD is named as the cause", async () => {
    expect(await runScript(file, attempt(), { nodeFlags: ["--no-enable-sse4-1"] })).toMatch(/^CompileRefused: .*SIMD/);
  });
});
