import { compile } from "@kernlet/compiler";
import { GraphBuilder } from "@kernlet/graph";
import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { instantiate } from "@kernlet/runtime";
import { elementCount, integerRange, tensor } from "@kernlet/tensor-types";
import { expect } from "vitest";

export { GraphBuilder };

/** Targets whose kernels differ. Their code is plain WebAssembly, which spells out the instructions that a host lacks. */
export const TARGETS = [
  portableWasmTarget,
  { lanes: 4, registers: 16, fusedMultiplyAdd: true, byteDot: "u8" },
  { lanes: 4, registers: 32, fusedMultiplyAdd: true, byteDot: "i8" },
  { lanes: 4, registers: 32, fusedMultiplyAdd: true, byteDot: "u8", isNative: true },
  { lanes: 1, registers: 14, fusedMultiplyAdd: false },
];

/** Its kernels have the smallest tasks. */
export const GPU_TARGET = { lanes: 1, registers: 64, fusedMultiplyAdd: true, isGpu: true };

/** A graph from one float32 input to what `build` makes of it. */
export function graphOf(shape, build) {
  const g = new GraphBuilder();
  return g.graph([build(g, g.input({ dtype: "float32", shape }))]);
}

export function compilePortably(graph, options = {}) {
  return compile(graph, { newCode: () => new WasmModuleBuilder(portableWasmTarget), ...options });
}

export function load(graph, options = {}) {
  return instantiate(compilePortably(graph, options), options);
}

export function run(graph, inputs, options = {}) {
  return Object.values(load(graph, options).runSync(inputs));
}

/** The families of the kernels that a graph compiles to, in order. */
export function kernelsOf(graph, options = {}) {
  const [{ instructions }] = compilePortably(graph, options).functions;
  return instructions.flatMap(({ calls }) => calls.map(({ kernel }) => kernel.replace(/_\d+$/, "")));
}

/** Seeded values: floats in (-1, 1), integers over their whole range, and about `zeros` of them 0. */
export function random(dtype, shape, seed, { quantization = undefined, zeros = 0 } = {}) {
  let state = Math.imul(seed + 1, 2654435761);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (state >>> 8) / 2 ** 24;
  };
  const [least, most] = dtype === "float32" ? [-1, 0] : dtype === "int32" ? [-5000, 5000] : integerRange(dtype);
  const values = Array.from({ length: elementCount(shape) }, () => {
    const value = least + next() * (most - least + 1);
    return next() < zeros ? 0 : dtype === "float32" ? value : Math.floor(value);
  });
  return tensor(dtype, shape, values, quantization);
}

/** Compares within `steps`, or by default within the float tolerance of the operator cases. */
export function expectClose(got, want, steps = undefined) {
  expect(got.shape).toEqual(want.shape);
  const tolerance = steps ?? 1e-5 * want.data.reduce((most, x) => Math.max(most, Math.abs(x)), 1);
  const at = want.data.findIndex((x, i) => !(Object.is(got.data[i], x) || Math.abs(got.data[i] - x) <= tolerance));
  expect(at < 0 ? "close" : `${got.data[at]} at ${at} is not ${want.data[at]}`).toBe("close");
}
