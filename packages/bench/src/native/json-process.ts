import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** A program that answers each line of JSON with another. */
export interface JsonProcess {
  /** Sends the arguments as one list. Rejects if the program ends instead of answering. */
  ask<Answer>(...request: unknown[]): Promise<Answer>;
  close(): void;
}

/** Starts a {@link JsonProcess}. What it writes to standard error is shown only if it fails. */
export function startJsonProcess(command: string, args: readonly string[]): JsonProcess {
  const child = spawn(command, args);
  let complaints = "";
  const complain = (problem: unknown): string => (complaints += problem);
  child.on("error", complain).stderr.on("data", complain);
  child.stdin.on("error", () => {});
  const closed = new Promise((resolve) => child.on("close", resolve));
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async ask(...request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { done, value } = await answers.next();
      if (!done) return JSON.parse(value);
      // Standard error may end later than standard output.
      await closed;
      throw new Error(`${command} ended: ${complaints.trim().split("\n").at(-1)}`);
    },
    close: () => void child.kill(),
  };
}
