import type { Graph } from "@kernlet/graph";
import { CModuleBuilder, type Kernel, type Target } from "@kernlet/kerngen";
import type { CompiledModel, Program } from "@kernlet/runtime";
import { compileFixed } from "../fixed.ts";
import type { Files } from "../output.ts";
import { exampleOf } from "./example.ts";
import { type EntryPoint, kernelRunsOf, writeEntryPoints } from "./functions.ts";
import { headerOf } from "./header.ts";
import { type MachineOptions, targetFor } from "./machine.ts";
import { Memory } from "./memory.ts";
import { sourceOf } from "./source.ts";

/** What gcc -O2 makes of scalar kernels for a Cortex-M4, over the MLPerf Tiny models. */
const CODE_BYTES_PER_CHARACTER = 0.2;

/** What may be asked of the C target. */
export interface COptions extends MachineOptions {
  /** What every symbol starts with. */
  readonly name?: string;
  readonly memoryLimit?: number;
}

/** A model as C, and what it needs of a machine. */
export interface CompiledC {
  readonly model: CompiledModel;
  readonly files: Files;
  readonly entryPoints: readonly EntryPoint[];
  readonly target: Target;
  readonly needs: { readonly arenaBytes: number; readonly weightBytes: number; readonly estimatedCodeBytes?: number };
}

/** Compiles a graph to C that needs nothing but the C library. */
export function compileToC(graph: Graph, { name = "model", memoryLimit, ...machine }: COptions = {}): CompiledC {
  const target = targetFor(machine);
  const code = new CModuleBuilder({ prefix: `${name}_kernel`, static: true });
  const usesScratch = new Set<string>();
  const add = (kernel: Kernel): string => {
    const added = code.add(kernel);
    if (kernel.scratchBytes > 0) usesScratch.add(added);
    return added;
  };
  const model = compileFixed(graph, { target, memoryLimit, newCode: () => ({ add, finish: () => new Uint8Array() }) });

  const runs = ([...model.setup, ...model.functions] as Program[]).flatMap(kernelRunsOf);
  const workingBytes = runs.reduce((most, run) => Math.max(most, run.arenaBytes + run.scratchBytes), 0);
  const alignment = target.lanes === 1 ? 8 : 64;
  const memory = new Memory(workingBytes, alignment);
  const failures: string[] = [];
  const entryPoints = writeEntryPoints(model, { memory, usesScratch, failures, stateCount: model.state.length });
  const kernels = code.finish();
  const files = {
    "model.h": headerOf(name, entryPoints, { bytes: memory.arenaBytes, alignment }),
    "model.c": sourceOf(name, { kernels, constants: memory.definitions(), entryPoints, failures }),
    "main.c": exampleOf(name, entryPoints[1]),
  };
  const estimatedCodeBytes = target.lanes === 1 ? Math.round(CODE_BYTES_PER_CHARACTER * kernels.length) : undefined;
  return {
    model,
    files,
    entryPoints,
    target,
    needs: { arenaBytes: memory.arenaBytes, weightBytes: memory.constantBytes, estimatedCodeBytes },
  };
}
