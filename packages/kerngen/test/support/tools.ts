import { execFile, spawnSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Where a command is, or "" if it is not on PATH. */
export function findCommand(command) {
  return spawnSync("sh", ["-c", 'command -v "$0"', command], { encoding: "utf8" }).stdout?.trim() ?? "";
}

/** Skips a test that lacks something, and says so. With KERNLET_REQUIRE_TOOLS=1 the test fails instead. */
export function skipIfMissing(context, missing) {
  if (!missing) return;
  if (process.env.KERNLET_REQUIRE_TOOLS === "1") throw new Error(`KERNLET_REQUIRE_TOOLS is set, but ${missing}`);
  // Reporters may hide the console of a test that does not fail.
  process.stderr.write(`SKIPPED ${context.task.name}: ${missing}\n`);
  context.skip(missing);
}

export function needCommand(context, command) {
  skipIfMissing(context, !findCommand(command) && `there is no ${command} on PATH`);
}

/** The command that builds for a 64-bit Arm core with the 8-bit dot product. */
export const ARM_GCC = ["aarch64-linux-gnu-gcc", "-static", "-march=armv8.2-a+dotprod"];
const ARM_EMULATOR = "qemu-aarch64";

/** The command that runs a program which `compiler` has built. */
export const toRun = (compiler, program) => (compiler === ARM_GCC[0] ? [ARM_EMULATOR, program] : [program]);

export function needCompiler(context, compiler) {
  needCommand(context, compiler);
  if (compiler === ARM_GCC[0]) needCommand(context, ARM_EMULATOR);
}

/** Calls `action` with a way to run commands in a temporary folder that holds `files`. */
export async function withFiles(files, action) {
  const cwd = await mkdtemp(join(tmpdir(), "kerngen-"));
  try {
    for (const [name, content] of Object.entries(files)) await writeFile(join(cwd, name), content);
    return await action(async (command, args = []) => {
      const { stdout, stderr } = await promisify(execFile)(command, args, {
        cwd,
        encoding: "buffer",
        maxBuffer: 2 ** 28,
      });
      return { stdout, stderr: stderr.toString() };
    });
  } finally {
    await rm(cwd, { recursive: true });
  }
}
