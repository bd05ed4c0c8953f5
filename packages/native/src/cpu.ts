import type { Target } from "@kernlet/kerngen";
import { KernletError, quote } from "@kernlet/tensor-types";
import { unavailable } from "./unavailable.ts";

/** An instruction set. Code for one runs on every CPU that has it, so a cache can move between machines. */
export interface Cpu {
  readonly name: string;
  /** As the compiler and the addon name them. */
  readonly features: readonly string[];
  readonly flags: readonly string[];
  readonly target: Target;
}

const SSE4 = ["sse4.2"];
const AVX2 = [...SSE4, "avx2", "fma", "bmi2"];
const AVX512 = [...AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl"];

function x86(name: string, features: readonly string[], lanes: number, byteDot?: "u8"): Cpu {
  const target = { lanes, registers: lanes === 16 ? 32 : 16, fusedMultiplyAdd: lanes > 4, byteDot, isNative: true };
  // The generic tuning splits wide loads, and prefers narrow vectors.
  const tuning = lanes > 4 ? [`-mtune=${lanes === 16 ? "skylake-avx512" : "skylake"}`] : [];
  const width = lanes === 16 ? ["-mprefer-vector-width=512"] : [];
  return { name, features, flags: [...features.map((feature) => `-m${feature}`), ...tuning, ...width], target };
}

function arm(name: string, features: readonly string[], flags: readonly string[], byteDot?: "i8"): Cpu {
  return {
    name,
    features,
    flags,
    target: { lanes: 4, registers: 32, fusedMultiplyAdd: true, byteDot, isNative: true },
  };
}

/** By Node's name for the architecture, the best first. */
function cpusOf(arch: string): Cpu[] {
  if (arch === "arm64") return [arm("dotprod", ["dotprod"], ["-march=armv8.2-a+dotprod"], "i8"), arm("neon", [], [])];
  if (arch !== "x64") return [];
  return [
    x86("avx512-vnni", [...AVX512, "avx512vnni"], 16, "u8"),
    x86("avx512", AVX512, 16),
    x86("avx2-vnni", [...AVX2, "avxvnni"], 8, "u8"),
    x86("avx2", AVX2, 8),
    x86("sse4", SSE4, 4),
  ];
}

/**
 * The instruction set of that name, or else the best.
 * @param features Those of this CPU.
 */
export function pickCpu(features: readonly string[], name?: string): Cpu {
  const known = cpusOf(process.arch);
  const wanted = known.filter((cpu) => name === undefined || cpu.name === name);
  if (name !== undefined && wanted.length === 0) {
    const names = known.map((cpu) => quote(cpu.name)).join(", ");
    throw new KernletError("InvalidArgument", `native.cpu must be one of ${names}, got ${quote(name)}`);
  }
  const found = wanted.find((cpu) => cpu.features.every((feature) => features.includes(feature)));
  if (found) return found;
  throw unavailable(`this CPU lacks ${wanted.at(-1)?.name ?? "an instruction set that Kernlet knows"}`);
}
