import { execFile, spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { runCase } from "@kernlet/conformance";
import { byteLength, bytesOf, KernletError, tensorFromBytes } from "@kernlet/tensor-types";
import { toRun } from "../../kerngen/test/support/tools.ts";
import { compileToC } from "../src/index.ts";
import { compileCase } from "./compiled-cases.ts";
import { folderWith } from "./helpers.ts";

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

/** Runs a program that must succeed, and gives all that it printed. */
export async function execute(cwd, command, ...args) {
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd });
  return stdout + stderr;
}

/** A built model, behind as much of Kernlet's API as a case needs. */
function modelIn(cwd, [command, ...args], { needs, signatures, ...main }) {
  const header = readFileSync(join(cwd, "model.h"), "utf8");
  const [mainName, ...names] = Array.from(header.matchAll(/^int model_(run\w*)\(/gm), ([, name]) => name);
  const offsetOf = (entry, port) =>
    Number(new RegExp(`#define MODEL${entry.slice("run".length)}_${port}_OFFSET (\\d+)`, "i").exec(header)[1]);
  // No result may depend on what the arena held.
  let arena = Buffer.alloc(needs.arenaBytes, 0xff);
  const call = (name) => {
    const { status, stdout, stderr } = spawnSync(command, [...args, name], { input: arena, maxBuffer: Infinity });
    if (status !== 0) throw status === 3 ? new KernletError("Failed", `${stderr}`) : new Error(`${status}: ${stderr}`);
    arena = stdout;
  };
  const runnable = (name, { inputs, outputs }) => ({
    inputs,
    outputs,
    async run(given) {
      for (const [i, port] of inputs.entries())
        arena.set(bytesOf(given[Array.isArray(given) ? i : port.name]), offsetOf(name, `input${i}`));
      call(name);
      const read = (port, at) => tensorFromBytes(port, new Uint8Array(arena.subarray(at, at + byteLength(port))));
      return Object.fromEntries(outputs.map((port, i) => [port.name, read(port, offsetOf(name, `output${i}`))]));
    },
  });
  call("reset");
  const named = signatures.map((signature, i) => [signature.name, runnable(names[i], signature)]);
  return {
    ...runnable(mainName, main),
    signatures: Object.fromEntries(named),
    dispose: () => rmSync(cwd, { recursive: true }),
  };
}

/** Builds a model's C files into something that runs it. */
export async function buildC(compiled, compiler, flags) {
  const cwd = await folderWith({ ...compiled.files, "driver.c": [Buffer.from(DRIVER)] });
  await execute(cwd, compiler, "-Wall", "-Werror", ...flags, "model.c", "driver.c", "-lm", "-o", "driver");
  return modelIn(cwd, toRun(compiler, join(cwd, "driver")), compiled);
}

/** Compiles a case to C, builds it and runs it. Gives the outcome, or the `refusal`. */
export async function runInC(testCase, options, compiler, flags) {
  const compiled = compileCase(testCase, compileToC, options);
  return compiled.refusal ? compiled : runCase(testCase, () => buildC(compiled, compiler, flags));
}
