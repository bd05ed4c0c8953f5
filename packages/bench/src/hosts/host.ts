import { type Build, candidateBuilds } from "../runtimes/litert-builds.ts";
import type { Format, Runtime } from "../runtimes/session.ts";
import { type Job, type RaceResult, race } from "../speed/race.ts";

/** What a host must know before it starts its runtimes. */
export interface HostOptions {
  readonly threads: number;
  /** That of the models, which decides the peer. `"tflite"` by default. */
  readonly format?: Format;
  /** Times the peer against itself, which shows the noise of the method on this machine. */
  readonly selfCheck: boolean;
}

/** A process or a page in which both runtimes run. */
export interface Host {
  readonly name: string;
  /** The peer's name, if it is not the usual one for the format. */
  readonly peer?: string;
  race(job: Job): Promise<RaceResult>;
  close(): Promise<void>;
}

/** How a host gets at the runtimes. */
export interface Platform {
  readonly kernlet: Runtime;
  readLiteRtFile(name: string): Promise<BufferSource>;
  startLiteRt(build: Build): Promise<Runtime>;
  startOnnxRuntime(): Promise<Runtime>;
}

/** Starts the runtimes in the current process or page, and returns the function that races them. */
export async function startRacing(
  { threads, selfCheck, format }: HostOptions,
  platform: Platform,
): Promise<Host["race"]> {
  const builds = format === "onnx" ? [] : await candidateBuilds(threads, platform.readLiteRtFile);
  const peers: Runtime[] = format === "onnx" ? [await platform.startOnnxRuntime()] : [];
  for (const build of selfCheck ? builds.slice(0, 1) : builds) peers.push(await platform.startLiteRt(build));
  return (job) => race(job, selfCheck ? peers[0] : platform.kernlet, peers);
}
