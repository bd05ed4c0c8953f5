import { compile } from "@kernlet/compiler";
import { installDawn } from "@kernlet/conformance";
import { openWebGpu } from "@kernlet/webgpu";
import { beforeEach, expect, onTestFinished } from "vitest";
import { expectClose, GraphBuilder, run } from "../../compiler/test/build-graph.ts";
import { skipIfMissing } from "../../kerngen/test/support/tools.ts";

export { expectClose, GraphBuilder, random } from "../../compiler/test/build-graph.ts";

/** Shaders compile slowly on SwiftShader, so properties take few samples. GPU_RUNS=N takes N times as many. */
export const samples = (count) => ({ numRuns: count * Number(process.env.GPU_RUNS ?? 1) });

/** Gives the file's tests a `navigator.gpu`, or skips them. */
export function useDawn() {
  const missing = installDawn({ software: true })
    .then((gpu) => gpu.requestAdapter())
    .then((adapter) => !adapter && "Dawn finds no adapter", String);
  beforeEach(async (context) => skipIfMissing(context, await missing));
}

/** A device for one test, with WebGPU's default limits and no optional features unless they are asked for. */
export async function ownDevice({ features = [], bindingBytes = undefined } = {}) {
  const adapter = await navigator.gpu.requestAdapter();
  const device = await adapter.requestDevice({ requiredFeatures: features.filter((one) => adapter.features.has(one)) });
  onTestFinished(() => device.destroy());
  if (bindingBytes === undefined) return device;
  const limits = { maxComputeWorkgroupSizeX: 256, maxBufferSize: 2 ** 28, maxStorageBufferBindingSize: bindingBytes };
  return Object.defineProperty(device, "limits", { value: limits });
}

export async function loadOnGpu(graph, options = {}) {
  const gpu = await openWebGpu(options);
  const model = await gpu.instantiate(compile(graph, { ...options, ...gpu.settings }), options);
  onTestFinished(() => model.dispose());
  return model;
}

export function graphOf(types, build) {
  const g = new GraphBuilder();
  const inputs = types.map(({ dtype, shape, quantization, name }) => g.input({ dtype, shape, quantization, name }));
  return g.graph([build(g, ...inputs)].flat());
}

/** Each step of a run, as its device and the families of its kernels. */
async function stepsOf(model, inputs) {
  const entries = await model.profile(inputs, { milliseconds: 0 });
  return entries.map(({ device = "cpu", kernel }) => `${device} ${kernel.replace(/_\d+$/, "")}`);
}

/** Compares with unfused scalar WebAssembly, which the compiler's tests compare with plain loops. */
export async function expectAsOnCpu(model, graph, inputs, tolerance = undefined) {
  const wanted = run(graph, inputs, { optimize: false, target: { lanes: 1, registers: 14, fusedMultiplyAdd: false } });
  const got = Object.values(await model.run(inputs));
  expect(got.length).toBe(wanted.length);
  for (const [i, want] of wanted.entries()) expectClose(got[i], want, tolerance);
}

/** Checks a graph of the given inputs, and gives its steps. */
export async function check(inputs, build, { tolerance = undefined, types = inputs, ...options } = {}) {
  const graph = graphOf(types, build);
  const model = await loadOnGpu(graph, options);
  await expectAsOnCpu(model, graph, inputs, tolerance);
  const steps = await stepsOf(model, inputs);
  model.dispose();
  return steps;
}
