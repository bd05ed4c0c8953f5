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

/** A compiler's temporary files go with its folder, even if it is killed. */
function settingsIn(cwd: string): { cwd: string; env: NodeJS.ProcessEnv; stdio: ["ignore", "ignore", "pipe"] } {
  return { cwd, env: { ...process.env, TMPDIR: cwd }, stdio: ["ignore", "ignore", "pipe"] };
}

/** The error for a compiler that has failed, with what it said. */
export function compilerFailure(program: string, cause: unknown, output: unknown): Error {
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
      for (const args of commands) childProcess().execFileSync(program, args, settingsIn(cwd));
    } catch (error) {
      job.throw(compilerFailure(program, error, (error as { stderr?: unknown }).stderr));
    }
  }
}

/** Resolves once the command and all that it started have ended, to what went wrong if anything did. */
function runCommand({ program, cwd }: Batch, args: readonly string[], signal?: AbortSignal): Promise<Error | null> {
  return new Promise<Error | null>((resolve, reject) => {
    signal?.throwIfAborted();
    // gcc leaves the work to other programs, so it gets a process group that can be killed as one.
    const child = childProcess().spawn(program, args, { ...settingsIn(cwd), detached: true });
    const kill = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has just ended.
      }
    };
    let output = "";
    child.on("error", reject).on("close", (code, killer) => {
      signal?.removeEventListener("abort", kill);
      resolve(code === 0 ? null : compilerFailure(program, new Error(killer ?? `exit code ${code}`), output));
    });
    child.stderr?.on("data", (text) => (output = (output + text).slice(0, MOST_SHOWN)));
    signal?.addEventListener("abort", kill);
  }).catch((error) => compilerFailure(program, error, ""));
}

/** Does a job while the event loop goes on. */
export async function doSoon<Result>(job: Job<Result>, signal?: AbortSignal): Promise<Result> {
  for (let next = job.next(); ; next = job.next()) {
    if (next.done) return next.value;
    const batch = next.value;
    const error = (await Promise.all(batch.commands.map((args) => runCommand(batch, args, signal)))).find(Boolean);
    if (error) job.throw(signal?.aborted ? signal.reason : error);
  }
}
