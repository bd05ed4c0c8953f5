import { fork } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { GpuResult } from "../gpu/gpu-race.ts";
import type { TrialAnswer, TrialRequest } from "../gpu-trial.ts";
import { NODE } from "../machine.ts";
import type { GpuHost } from "./gpu-host.ts";

async function inNewProcess(request: TrialRequest): Promise<TrialAnswer> {
  const script = fileURLToPath(import.meta.resolve("@kernlet/bench/gpu-trial"));
  // Counts need no optimised code, and optimising onnxruntime-web takes a gigabyte.
  const execArgv = request.job?.isTimed ? [] : ["--liftoff-only"];
  // Dawn and the peers log as they start, which would break up the table.
  const child = fork(script, { execArgv, serialization: "advanced", stdio: ["ignore", "ignore", "pipe", "ipc"] });
  let answer: TrialAnswer | undefined;
  child.on("message", (message: TrialAnswer) => {
    answer = message;
    // Even process.exit would wait for the engine to finish optimising.
    child.kill("SIGKILL");
  });
  child.send(request);
  const [[code, signal], log] = await Promise.all([once(child, "close"), child.stderr ? text(child.stderr) : ""]);
  if (!answer)
    throw new Error(`its process ended with ${signal ?? `status ${code}`}: ${log.slice(-300).replace(/\s+/g, " ")}`);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** Runs both runtimes through Dawn, in a new Node process for each job. */
export async function openNodeOnGpu(software: boolean): Promise<GpuHost | undefined> {
  const { adapter } = await inNewProcess({ software });
  const race: GpuHost["race"] = async (job) => (await inNewProcess({ software, job })).result as GpuResult;
  return adapter && { name: NODE, adapter, race, close: async () => {} };
}
