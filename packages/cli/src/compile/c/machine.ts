import { readFileSync } from "node:fs";
import type { Target } from "@kernlet/kerngen";

/** The machine that C code is tiled for. What is left out is as on the machine that compiles the model. */
export interface MachineOptions {
  /** 0 for scalar code. */
  readonly vectorBits?: number;
  readonly registers?: number;
  /** The type that the machine's 8-bit dot product takes beside int8, or `"none"`. */
  readonly byteDot?: "u8" | "i8" | "none";
}

/** What is left of a 32-bit Arm core's sixteen. */
const SCALAR_REGISTERS = 14;

function cpuFeatures(): Set<string> {
  return new Set(process.platform === "linux" ? readFileSync("/proc/cpuinfo", "utf8").split(/\s+/) : []);
}

function thisMachine(): Required<MachineOptions> {
  const features = cpuFeatures();
  if (process.arch !== "x64") {
    const hasDot = features.has("asimddp") || process.platform === "darwin";
    return { vectorBits: 128, registers: 32, byteDot: hasDot ? "i8" : "none" };
  }
  const byteDot = features.has("avx512_vnni") || features.has("avx_vnni") ? "u8" : "none";
  if (features.has("avx512bw")) return { vectorBits: 512, registers: 32, byteDot };
  return { vectorBits: features.size === 0 || features.has("avx2") ? 256 : 128, registers: 16, byteDot };
}

/** A given vector width also fixes the other defaults, so that the output does not depend on this machine. */
export function targetFor({ vectorBits, registers, byteDot }: MachineOptions): Target {
  const usual =
    vectorBits === undefined
      ? thisMachine()
      : {
          vectorBits,
          registers: vectorBits === 0 ? SCALAR_REGISTERS : vectorBits === 512 ? 32 : 16,
          byteDot: "none" as const,
        };
  const lanes = Math.max(1, usual.vectorBits / 32);
  const dot = byteDot ?? usual.byteDot;
  return {
    lanes,
    registers: registers ?? usual.registers,
    fusedMultiplyAdd: lanes > 1,
    byteDot: dot === "none" || lanes === 1 ? undefined : dot,
  };
}
