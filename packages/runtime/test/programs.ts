import { defineKernel, hostWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { instantiate } from "@kernlet/runtime";
import { expect } from "vitest";

export const ints = (...values) => Int32Array.from(values);
const vector = (data) => ({ dtype: "int32", shape: [data.length], data });
export const failing = (code, text = "") => expect.objectContaining({ code, message: expect.stringContaining(text) });

const builder = new WasmModuleBuilder(hostWasmTarget());
const add = (name, build) => builder.add(defineKernel(name, build));

/** The kernels of these tests, which all take int32. The call alone says how many tasks there are. */
const kernels = {
  /** `y[i] = a[i] + b[i]` */
  add: add("add", (k) => {
    const [a, b, y] = [k.input("a", "i32"), k.input("b", "i32"), k.output("y", "i32")];
    k.parallel(2 ** 30, (i) => y.store(i, a.load(i).add(b.load(i))));
  }),
  /** `y[i] = x[i] * sizes[0] + sizes[1]` */
  scale: add("scale", (k) => {
    const [x, y, sizes] = [k.input("x", "i32"), k.output("y", "i32"), k.input("sizes", "i32")];
    k.parallel(2 ** 30, (i) => y.store(i, x.load(i).mul(sizes.load(0)).add(sizes.load(1))));
  }),
  /** `flag = x[0] < sizes[0]` */
  below: add("below", (k) => {
    const [x, flag, sizes] = [k.input("x", "i32"), k.output("flag", "bool"), k.input("sizes", "i32")];
    flag.store(0, x.load(0).lt(sizes.load(0)));
  }),
};
const code = new WebAssembly.Module(builder.finish());

/** The length of the first argument, and its bytes. */
export const [LENGTH, BYTES] = [{ formula: 0 }, { formula: 1 }];
export const lengthFormulas = [
  { argument: 0, axis: 0 },
  { terms: [[4, 0]], divisor: 1 },
];

export const at = (buffer) => ({ buffer, offset: 0 });

export const call = (name, buffers, more = {}) => ({
  kernel: kernels[name],
  tasks: name === "below" ? 1 : LENGTH,
  parameters: buffers.map((buffer) => (typeof buffer === "number" ? at(buffer) : buffer)),
  label: name,
  multiplyAdds: LENGTH,
  bytes: 0,
  ...more,
});

/**
 * A program of one run of kernels, over `buffers` vectors as long as the first argument, each above the one before.
 * The arguments arrive in the buffers `inputs`, and the results are the buffers `outputs`.
 */
export function vectorProgram({ buffers, inputs = [0], outputs, sizing = {}, ...run }) {
  const type = { dtype: "int32", shape: [LENGTH] };
  const registers = outputs.map((_, i) => inputs.length + i);
  const kernelRun = {
    kind: "kernels",
    code,
    arenaBytes: 0,
    scratchBytes: 0,
    constants: [],
    layout: Array.from({ length: buffers }, (_, i) => ({ bytes: BYTES, above: i ? [i - 1] : [] })),
    inputs: inputs.map((buffer, register) => ({ ...at(buffer), register })),
    outputs: outputs.map((buffer, i) => ({ ...at(buffer), register: registers[i], type })),
    ...run,
  };
  return {
    sizing: { formulas: lengthFormulas, guards: [], ...sizing },
    instructions: [kernelRun],
    results: registers.map((register) => ({ register })),
  };
}

/** A model from the vector `x` to the vector `y`. `state` has the first values of its variables. */
export function modelOf(callee, { state = [], ...options } = {}) {
  const port = (name) => [{ name, dtype: "int32", shape: [-1], position: 0 }];
  const main = { callee: 0, inputs: port("x"), outputs: port("y") };
  const slots = state.map((data, i) => ({ name: `${i}`, initial: data && vector(data) }));
  return instantiate({ functions: [callee], main, signatures: [], state: slots, setup: [] }, options);
}

export const valuesOf = (model, x, options?) => [...model.runSync(x, options).y.data];
