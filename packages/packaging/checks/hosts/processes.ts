import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** Starts a program that ends with the test, as do its children. `ended` rejects if it ends sooner, or cannot start. */
export function startForTest(cwd, command, args) {
  const child = spawn(command, args, {
    cwd,
    detached: true,
    env: { ...process.env, NODE_ENV: undefined, NO_COLOR: "1" },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const ended = once(child, "exit").then(() => Promise.reject(new Error(`${command} has ended:\n${output}`)));
  const gone = ended.catch(() => {});
  onTestFinished(async () => {
    if (child.pid && child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await gone;
  });
  return {
    ended,
    async waitForOutput(pattern) {
      while (!pattern.test(output)) await Promise.race([once(child.stdout, "data"), ended]);
      return pattern.exec(output);
    },
  };
}
