import type { TypedArray } from "@kernlet/tensor-types";
import { defineKernel } from "../ir/builder.ts";
import type { Kernel } from "../ir/nodes.ts";
import type { Target } from "../ir/target.ts";
import { constant } from "../ir/value.ts";
import { WasmModuleBuilder } from "./module.ts";
import { wrapKernel } from "./workspace.ts";

/** WebAssembly as every engine with SIMD runs it, with the same results on each. */
export const portableWasmTarget: Target = { lanes: 4, registers: 16, fusedMultiplyAdd: false };

let detected: Target | undefined;

function hasRelaxedSimd(): boolean {
  const builder = new WasmModuleBuilder({ ...portableWasmTarget, fusedMultiplyAdd: true });
  builder.add(
    defineKernel("probe", (k) => {
      const data = k.output("data", "f32");
      data.store(0, data.load(0, 4).mulAdd(1, 1));
    }),
  );
  return WebAssembly.validate(builder.finish());
}

/** An invalid operation gives a negative NaN on x86, which has 16 vector registers; Arm and RISC-V have 32. */
function countRegisters(): number {
  const data = new Float32Array(1);
  const divide = defineKernel("probe", (k) => {
    const data = k.output("data", "f32");
    data.store(0, data.load(0).div(data.load(0)));
  });
  wrapKernel(divide, portableWasmTarget)(data);
  return new Int32Array(data.buffer)[0] < 0 ? 16 : 32;
}

function dotKernel(element: "i8" | "u8"): Kernel {
  return defineKernel("probe", (k) => {
    const [a, b] = [k.input("a", element).load(0, 16, { as: element }), k.input("b", "i8").load(0, 16, { as: "i8" })];
    k.output("sums", "i32").store(0, constant("i32", 1, 4).addDot(a, b, { pairsFit: true }));
  });
}

/**
 * The relaxed dot product is defined for 7-bit operands only. Beyond that a CPU may read the top bit either way, or
 * saturate. These operands' pairs of products fit 16 bits as i8, and do not as u8.
 */
function isExactDot(element: "i8" | "u8"): boolean {
  const bytes = [255, 255, 255, 255, 128, 128, 128, 128, 127, 127, 127, 127, 1, 200, 129, 77];
  const a: TypedArray = element === "i8" ? new Int8Array(bytes) : new Uint8Array(bytes);
  const b = new Int8Array([127, 127, 127, 127, -128, -127, -127, -128, -128, -128, 127, 127, 5, -9, 100, -70]);
  const sums = new Int32Array(4);
  wrapKernel(dotKernel(element), { ...portableWasmTarget, byteDot: element })(a, b, sums);
  return sums.every((sum, lane) => sum === b.reduce((total, x, i) => (i >> 2 === lane ? total + x * a[i] : total), 1));
}

/** The fastest WebAssembly target that this host runs, found once by trying tiny kernels. */
export function hostWasmTarget(): Target {
  if (!detected) {
    const relaxed = hasRelaxedSimd();
    const byteDot = relaxed ? (["u8", "i8"] as const).find(isExactDot) : undefined;
    detected = { lanes: 4, registers: countRegisters(), fusedMultiplyAdd: relaxed, byteDot };
  }
  return detected;
}

/**
 * Compiles a kernel for this host into a function that takes one typed array for each parameter. The arrays are
 * copied into WebAssembly memory, and the outputs back.
 */
export function compileKernel(kernel: Kernel, target: Target = hostWasmTarget()): (...arrays: TypedArray[]) => void {
  return wrapKernel(kernel, target);
}
