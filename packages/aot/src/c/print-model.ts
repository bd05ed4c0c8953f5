import type { Target } from "@kernlet/kerngen";
import type { CompiledModel, Program } from "@kernlet/runtime";
import { type Files, fileOf, streamed } from "../files.ts";
import { exampleOf } from "./example.ts";
import { kernelRunsOf, writeEntryPoints } from "./functions.ts";
import { headerOf } from "./header.ts";
import type { KernelFile } from "./kernel-file.ts";
import { Memory } from "./memory.ts";
import { loopLimitOf, sourceOf } from "./source.ts";

/** What gcc -O2 makes of scalar kernels for a Cortex-M4, over the MLPerf Tiny models. */
const CODE_BYTES_PER_CHARACTER = 0.2;

/** The memory that a model in C needs. */
export interface Needs {
  /** RAM, with the inputs, outputs and state. */
  readonly arenaBytes: number;
  /** Constant data. */
  readonly weightBytes: number;
  /** The size of scalar code on a Cortex-M4. There is no estimate for vector code. */
  readonly estimatedCodeBytes?: number;
}

/** Prints a model with no deferred part, whose kernels are all in `code`. */
export function printModel(
  model: CompiledModel,
  code: KernelFile,
  prefix: string,
  { lanes }: Pick<Target, "lanes">,
): { files: Files; needs: Needs } {
  const runs = ([...model.setup, ...model.functions] as Program[]).flatMap(kernelRunsOf);
  const workingBytes = runs.reduce((most, run) => Math.max(most, run.arenaBytes + run.scratchBytes), 0);
  const alignment = lanes === 1 ? 8 : 64;
  const memory = new Memory(workingBytes, alignment);
  const failures: string[] = [];
  const entryPoints = writeEntryPoints(model, {
    memory,
    usesScratch: code.usesScratch,
    failures,
    stateNames: model.state.map(({ name }) => name),
    loopLimit: loopLimitOf(prefix),
  });
  const kernels = code.finish();
  const files = {
    "model.h": fileOf(headerOf(prefix, entryPoints, { bytes: memory.arenaBytes, alignment })),
    "model.c": streamed(() => sourceOf(prefix, { kernels, constants: memory.definitions(), entryPoints, failures })),
    "main.c": fileOf(exampleOf(prefix, entryPoints[1])),
  };
  const estimatedCodeBytes = lanes === 1 ? Math.round(CODE_BYTES_PER_CHARACTER * kernels.length) : undefined;
  return { files, needs: { arenaBytes: memory.arenaBytes, weightBytes: memory.constantBytes, estimatedCodeBytes } };
}
