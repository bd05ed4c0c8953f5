import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Tensor } from "@kernlet/tensor-types";
import type { Slicer } from "../speed/timing.ts";

/** A program that answers each line, a duration in milliseconds, with its fastest run in that time. */
export interface TimedProcess {
  readonly slice: Slicer;
  close(): void;
}

/** Something to time, and what it computed. */
export interface Subject extends TimedProcess {
  readonly outputs: readonly Tensor[];
}

/** Starts a {@link TimedProcess}. What it writes to standard error is shown only if it fails. */
export function startTimedProcess(command: string, args: readonly string[]): TimedProcess {
  const child = spawn(command, args);
  let complaints = "";
  const complain = (problem: unknown): string => (complaints += problem);
  child.on("error", complain).stderr.on("data", complain);
  child.stdin.on("error", () => {});
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async slice(durationMs) {
      child.stdin.write(`${durationMs}\n`);
      const { done, value } = await answers.next();
      if (done) throw new Error(`${command} ended: ${complaints.trim().split("\n").at(-1)}`);
      return Number(value);
    },
    close: () => child.kill(),
  };
}
