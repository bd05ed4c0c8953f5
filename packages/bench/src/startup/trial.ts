import { fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Named } from "@kernlet/conformance";
import type { Tensor } from "@kernlet/tensor-types";
import type { Build } from "../runtimes/litert-builds.ts";

/** A build of LiteRT.js, or a peer for ONNX. */
export type Peer = Build | "onnxruntime-web" | "onnxruntime-node";

/** What a fresh process is to do. `idle` receives the inputs like the others, and then does nothing. */
export interface Trial {
  readonly runtime: "idle" | "kernlet" | "kernlet-native" | Peer;
  readonly modelFile: string;
  readonly inputs: readonly Tensor[];
  readonly threads: number;
  /** The folder for Kernlet's native code. */
  readonly cache?: string;
  /** The folder in which onnxruntime-node is installed. */
  readonly peer?: string;
  readonly watchesStalls?: boolean;
}

/** What a fresh process measured. */
export interface TrialResult {
  /** The time to the loaded model. */
  readonly loadMs: number;
  /** The time to the first result. */
  readonly ms: number;
  /** The longest stall of the event loop while the model loaded and ran, if that was watched. */
  readonly stallMs?: number;
  readonly peakMb: number;
  readonly outputs: readonly Named[];
}

/** Carries out a trial in a new Node process, and waits until that has gone. */
export function runTrial(trial: Trial): Promise<TrialResult> {
  const entry = fileURLToPath(import.meta.resolve("@kernlet/bench/startup-trial"));
  const child = fork(entry, { serialization: "advanced", stdio: ["ignore", "ignore", "inherit", "ipc"] });
  return new Promise((resolve, reject) => {
    let reply: TrialResult | string | undefined;
    child.on("message", (message) => {
      reply = message as TrialResult | string;
    });
    child.on("error", reject).on("close", (status, signal) => {
      if (typeof reply === "object") resolve(reply);
      else reject(new Error(reply ?? `the process ended with ${signal ?? status}`));
    });
    child.send(trial);
  });
}
