import { readFileSync } from "node:fs";
import type { Target } from "@kernlet/kerngen";
import { checkOption } from "../check-option.ts";

/** The machine that C code is tiled for. What is left out is as on the machine that compiles the model. */
export interface MachineOptions {
  /** The width of a vector, or 0 for scalar code. */
  readonly vectorBits?: 0 | 128 | 256 | 512;
  /** How many vector registers a tile may fill, from 8 to 64. */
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
  checkOption("vectorBits", vectorBits, [0, 128, 256, 512].includes(vectorBits ?? 0), "0, 128, 256 or 512");
  const isCount = registers !== undefined && Number.isInteger(registers) && registers >= 8 && registers <= 64;
  checkOption("registers", registers, isCount, "8 to 64");
  checkOption("byteDot", byteDot, ["u8", "i8", "none"].includes(byteDot ?? "none"), '"u8", "i8" or "none"');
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
    // A core without vectors is a microcontroller.
    savesMemory: lanes === 1,
    byteDot: dot === "none" || lanes === 1 ? undefined : dot,
  };
}
