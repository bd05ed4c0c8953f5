import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { runCase } from "@kernlet/conformance";
import { byteLength, bytesOf, KernletError, tensorFromBytes } from "@kernlet/tensor-types";
import { toRun } from "../../kerngen/test/support/tools.ts";
import { compileToC } from "../src/compile/c/index.ts";
import { compileCase } from "./compiled-cases.ts";
import { folder } from "./helpers.ts";

export const SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

/** Calls one entry point of any model, with the arena on standard input and output. */
const DRIVER = `#include <stdio.h>
#include <stdlib.h>
#include "model.h"
int main(int argc, char **argv) {
  void *arena;
  if (argc != 2 || posix_memalign(&arena, MODEL_ARENA_ALIGNMENT, MODEL_ARENA_BYTES)) return 2;
  if (fread(arena, 1, MODEL_ARENA_BYTES, stdin) != MODEL_ARENA_BYTES) return 2;
  int status = model_entry_by_name(argv[1])(arena);
  if (status) fputs(model_error(status), stderr);
  else fwrite(arena, 1, MODEL_ARENA_BYTES, stdout);
  free(arena);
  return status ? 3 : 0;
}
`;

export function folderWith(files) {
  const cwd = mkdtempSync(join(folder, "c-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return cwd;
}

/** Runs a program that must succeed, and gives all that it printed. */
export async function execute(cwd, command, ...args) {
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd });
  return stdout + stderr;
}

/** A built model, behind as much of Kernlet's API as a case needs. */
function modelIn(cwd, [command, ...args], { model, entryPoints: [, main, ...signatures], needs }) {
  // No result may depend on what the arena held.
  let arena = Buffer.alloc(needs.arenaBytes, 0xff);
  const call = (name) => {
    const { status, stdout, stderr } = spawnSync(command, [...args, name], { input: arena, maxBuffer: Infinity });
    if (status !== 0) throw status === 3 ? new KernletError("Failed", `${stderr}`) : new Error(`${status}: ${stderr}`);
    arena = stdout;
  };
  const runnable = ({ name, inputs, outputs }) => ({
    inputs,
    outputs,
    async run(given) {
      for (const [i, port] of inputs.entries())
        arena.set(bytesOf(given[Array.isArray(given) ? i : port.name]), port.offset);
      call(name);
      const read = (port) =>
        tensorFromBytes(port, new Uint8Array(arena.subarray(port.offset, port.offset + byteLength(port))));
      return Object.fromEntries(outputs.map((port) => [port.name, read(port)]));
    },
  });
  call("reset");
  const named = model.signatures.map(({ name }, i) => [name, runnable(signatures[i])]);
  return { ...runnable(main), signatures: Object.fromEntries(named), dispose: () => rmSync(cwd, { recursive: true }) };
}

/** Compiles a case to C, builds it and runs it. Gives the outcome, or the `refusal`. */
export async function runInC(testCase, options, compiler, flags) {
  const compiled = compileCase(testCase, (graph) => compileToC(graph, options));
  if (compiled.refusal) return compiled;
  const cwd = folderWith({ ...compiled.files, "driver.c": DRIVER });
  await execute(cwd, compiler, "-Wall", "-Werror", ...flags, "model.c", "driver.c", "-lm", "-o", "driver");
  return runCase(testCase, async () => modelIn(cwd, toRun(compiler, join(cwd, "driver")), compiled));
}
