import { readFile } from "node:fs/promises";
import type { HostOptions } from "../hosts/host.ts";
import { NODE } from "../machine.ts";
import { type Column, type Measured, measureEach, type Table } from "../report.ts";
import { candidateBuilds } from "../runtimes/litert-builds.ts";
import { liteRtFile } from "../runtimes/litert-node.ts";
import { PEERS } from "../runtimes/session.ts";
import { median } from "../statistics.ts";
import type { Prepared, StoredWorkload } from "../workloads.ts";
import { type Peer, runTrial, type Trial, type TrialResult } from "./trial.ts";

const ROUNDS = 5;

/** What fresh processes show: the times to the loaded model and to the first result, and peak memory. */
export type StartupFigure =
  "loadMs" | "peerLoadMs" | "loadRatio" | "kernletMs" | "peerMs" | "ratio" | "kernletMb" | "peerMb" | "memoryRatio";

/** Starts the subject and each build of its peer in turns, and compares it with the soonest. Throws if it is wrong. */
export async function compareStartups(
  trial: Omit<Trial, "runtime">,
  { mismatch }: Prepared,
  subject: Trial["runtime"],
  builds: readonly Peer[],
  peerName: string,
): Promise<Measured<StartupFigure>> {
  const start = (runtime: Trial["runtime"]): Promise<TrialResult> => runTrial({ ...trial, runtime });
  const notes = new Set<string>();
  const idle: TrialResult[] = [];
  const ours: TrialResult[] = [];
  const theirs = new Map(builds.map((build): [Peer, TrialResult[]] => [build, []]));
  // Taking turns spreads the machine's drift over all of them.
  for (let round = 0; round < ROUNDS; round++) {
    idle.push(await start("idle"));
    ours.push(await start(subject));
    for (const [build, results] of theirs) {
      try {
        results.push(await start(build));
      } catch (error) {
        notes.add(`${peerName} cannot run it: ${error}`);
        theirs.delete(build);
      }
    }
  }

  const sumUp = (results: readonly TrialResult[]): { loadMs: number; ms: number; mb: number; wrong?: string } => ({
    loadMs: median(results.map(({ loadMs }) => loadMs)),
    ms: median(results.map(({ ms }) => ms)),
    mb: median(results.map(({ peakMb }) => peakMb)) - median(idle.map(({ peakMb }) => peakMb)),
    wrong: results.map(({ outputs }) => mismatch([[outputs]])).find(Boolean),
  });
  const { loadMs, ms, mb, wrong } = sumUp(ours);
  if (wrong) throw new Error(`the first result is wrong: ${wrong}`);
  const peers = [...theirs].map(([build, results]) => ({
    label: build === peerName ? build : `${peerName} ${build}`,
    ...sumUp(results),
  }));
  const peer = peers.sort((a, b) => a.ms - b.ms).at(0);
  if (peer?.wrong) notes.add(`${peer.label} is wrong: ${peer.wrong}`);
  const compared = peer && {
    peerLoadMs: peer.loadMs,
    loadRatio: peer.loadMs / loadMs,
    peerMs: peer.ms,
    ratio: peer.ms / ms,
    peerMb: peer.mb,
    memoryRatio: peer.mb / mb,
  };
  return { figures: { loadMs, kernletMs: ms, kernletMb: mb, ...compared }, peer: peer?.label, notes: [...notes] };
}

/** From a fresh process to the first result: the time, and the peak memory above that of an idle process. */
export async function startupTable(
  workloads: readonly StoredWorkload[],
  options: HostOptions,
): Promise<Table<StartupFigure>> {
  const { threads, selfCheck, format = "tflite" } = options;
  const builds: Peer[] =
    format === "onnx" ? [PEERS.onnx] : await candidateBuilds(threads, (name) => readFile(liteRtFile(name)));
  const subject = selfCheck ? PEERS[format] : "Kernlet";
  const columns: Column<StartupFigure>[] = [
    { figure: "kernletMs", title: `${subject} ms` },
    { figure: "peerMs", title: `${PEERS[format]} ms` },
    { figure: "ratio", title: "sooner", isRatio: true },
    { figure: "kernletMb", title: `${subject} MiB` },
    { figure: "peerMb", title: `${PEERS[format]} MiB` },
    { figure: "memoryRatio", title: "smaller", isRatio: true },
  ];
  const [runtime, rivals] = selfCheck ? [builds[0], [builds[0]]] : ["kernlet" as const, builds];
  const lacksThreads = threads > 1 && format === "tflite" && !rivals.includes("threaded");
  const rows = measureEach(workloads, async ({ path, prepare }) => {
    const prepared = await prepare();
    const trial = { modelFile: path, inputs: prepared.job.inputs[0], threads };
    const row = await compareStartups(trial, prepared, runtime, rivals, PEERS[format]);
    return lacksThreads ? { ...row, notes: [...row.notes, "LiteRT.js has no threads on this host"] } : row;
  });
  return { host: `Start-up in ${NODE}`, threads, columns, rows };
}
