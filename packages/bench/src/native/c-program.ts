import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { tensorFromBytes } from "@kernlet/tensor-types";
import type { ModelCase } from "../corpus.ts";
import { type Subject, startTimedProcess } from "./timed-process.ts";

const TIMING = fileURLToPath(new URL("../native/timing.c", import.meta.url));

/** Compiles a model to C in `cwd`, runs its example on the input files, and starts a process that times it. */
export async function startInC(
  testCase: ModelCase,
  compiler: string,
  cwd: string,
  inputs: readonly string[],
): Promise<Subject> {
  const execute = (command: string, ...args: string[]): Promise<unknown> => promisify(execFile)(command, args, { cwd });
  const kernlet = join(createRequire(import.meta.url).resolve("@kernlet/cli/package.json"), "../dist/main.js");
  await execute(
    process.execPath,
    kernlet,
    "compile",
    join(testCase.folder, "model.tflite"),
    "--target",
    "c",
    "--out",
    ".",
  );
  await execute(compiler, "-O2", "-march=native", "-Wall", "-Werror", "-c", "model.c");
  await execute(compiler, "-O2", "model.o", "main.c", "-lm", "-o", "model");
  await execute(
    compiler,
    "-O2",
    "-I.",
    `-DINPUTS=${inputs.map((_, i) => `X(${i})`).join(" ")}`,
    "model.o",
    TIMING,
    "-lm",
    "-o",
    "timing",
  );

  const expected = testCase.runs[0].outputs;
  const files = expected.map((_, i) => join(cwd, `output${i}`));
  await execute("./model", ...inputs, ...files);
  const outputs = await Promise.all(
    files.map(async (file, i) => tensorFromBytes(expected[i].tensor, await readFile(file))),
  );
  return { ...startTimedProcess(join(cwd, "timing"), inputs), outputs };
}
