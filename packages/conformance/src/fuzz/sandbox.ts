import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Result } from "./trial.ts";

const HEAP_MEGABYTES = 512;
const MOST_RESIDENT_MEGABYTES = 1024;
const MOST_SECONDS = 10;

interface Answer extends Result {
  readonly peakMegabytes: number;
}

/** The child's side: answers each seed that the parent sends. */
export function serveTrials(trial: (seed: number) => Promise<Result>): void {
  process.on("message", async (seed: number) => {
    const result = await trial(seed);
    process.send?.({ ...result, peakMegabytes: process.resourceUsage().maxRSS / 1024 } satisfies Answer);
  });
  process.send?.("ready");
}

/** Runs trials in a child process, which is replaced when one hangs, crashes or takes too much memory. */
export class Sandbox {
  private readonly program: string;
  private readonly mostSeconds: number;
  private child: ChildProcess | undefined;

  /** @param program A script that calls {@link serveTrials}. */
  constructor(program: string, mostSeconds = MOST_SECONDS) {
    this.program = program;
    this.mostSeconds = mostSeconds;
  }

  async run(seed: number): Promise<Result> {
    this.child ??= await this.start();
    const { child } = this;
    const answer = await new Promise<Answer | string>((resolve) => {
      const settle = (value: Answer | string): void => {
        clearTimeout(watchdog);
        child.off("message", settle).off("exit", onExit);
        resolve(value);
      };
      const onExit = (): void => settle("crash: the process ended, as it does when its heap is full");
      const watchdog = setTimeout(settle, 1000 * this.mostSeconds, `hang: no answer in ${this.mostSeconds} s`);
      child.on("message", settle).on("exit", onExit).send(seed);
    });
    if (typeof answer !== "string" && answer.peakMegabytes <= MOST_RESIDENT_MEGABYTES) return answer;
    this.stop();
    const problem =
      typeof answer === "string" ? answer : `memory: the process grew past ${MOST_RESIDENT_MEGABYTES} MiB`;
    return { outcome: "fault", problem };
  }

  stop(): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }

  private async start(): Promise<ChildProcess> {
    const execArgv = [...process.execArgv, `--max-old-space-size=${HEAP_MEGABYTES}`];
    const child = fork(this.program, process.argv.slice(2), { execArgv, stdio: ["ignore", "ignore", "ignore", "ipc"] });
    const [first] = await Promise.race([once(child, "message"), once(child, "exit")]);
    if (first !== "ready") throw new Error(`${this.program} ended before its first trial`);
    return child;
  }
}
