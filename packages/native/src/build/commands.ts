// Runs the compiler, with no shell between.
import { createRequire } from "node:module";
import { quote } from "@kernlet/tensor-types";
import { unavailable } from "../unavailable.ts";

/** Commands of one program that can run side by side, in a folder. */
export interface Batch {
  readonly program: string;
  readonly cwd: string;
  readonly commands: readonly (readonly string[])[];
}

/** Some work that yields the batches that it needs run. */
export type Job<Result> = Generator<Batch, Result, void>;

const MOST_SHOWN = 600;

/** A cached load does not pay for importing this. */
function childProcess(): typeof import("node:child_process") {
  return createRequire(process.execPath)("node:child_process");
}

function failure(program: string, cause: unknown, output: unknown): Error {
  const said = String(output ?? "").trim() || (cause as Error).message;
  const remedy = "It must be gcc 12 or later, or clang, with the C library's headers";
  return unavailable(
    `the compiler ${quote(program)} failed with ${quote(said.slice(0, MOST_SHOWN))}. ${remedy}`,
    cause,
  );
}

/** Does a job while the thread waits. */
export function doNow<Result>(job: Job<Result>): Result {
  for (let next = job.next(); ; next = job.next()) {
    if (next.done) return next.value;
    const { program, cwd, commands } = next.value;
    try {
      for (const args of commands) childProcess().execFileSync(program, args, { cwd, stdio: "pipe" });
    } catch (error) {
      job.throw(failure(program, error, (error as { stderr?: unknown }).stderr));
    }
  }
}

/** Does a job while the event loop goes on. */
export async function doSoon<Result>(job: Job<Result>, signal?: AbortSignal): Promise<Result> {
  for (let next = job.next(); ; next = job.next()) {
    if (next.done) return next.value;
    const { program, cwd, commands } = next.value;
    const start = (args: readonly string[]): Promise<Error | null> =>
      new Promise((resolve) => {
        childProcess().execFile(program, args, { cwd, signal }, (error, _, output) =>
          resolve(error && failure(program, error, output)),
        );
      });
    const error = (await Promise.all(commands.map(start))).find(Boolean);
    if (error) job.throw(signal?.aborted ? signal.reason : error);
  }
}
