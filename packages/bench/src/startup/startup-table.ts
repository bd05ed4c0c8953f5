import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { firstMismatch, type ModelCase } from "../corpus.ts";
import type { HostOptions } from "../hosts/host.ts";
import { type Column, measureEach, type Row, type Table } from "../report.ts";
import { candidateBuilds } from "../runtimes/litert-builds.ts";
import { liteRtFile } from "../runtimes/litert-node.ts";
import { PEERS } from "../runtimes/session.ts";
import { median } from "../statistics.ts";
import { type Peer, runTrial, type Trial, type TrialResult } from "./trial.ts";

const ROUNDS = 5;

type Figure = "kernletMs" | "peerMs" | "ratio" | "kernletMb" | "peerMb" | "memoryRatio";

async function measure(
  testCase: ModelCase,
  subject: Trial["runtime"],
  builds: readonly Peer[],
  { threads, format = "tflite" }: HostOptions,
): Promise<Omit<Row<Figure>, "model">> {
  const modelFile = join(testCase.folder, `model.${format}`);
  const inputs = testCase.runs[0].inputs.map(({ tensor }) => tensor);
  const start = (runtime: Trial["runtime"]): Promise<TrialResult> => runTrial({ runtime, modelFile, inputs, threads });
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
        notes.add(`${PEERS[format]} cannot run it: ${error}`);
        theirs.delete(build);
      }
    }
  }

  const sumUp = (results: readonly TrialResult[]): { ms: number; mb: number; wrong?: string } => ({
    ms: median(results.map(({ ms }) => ms)),
    mb: median(results.map(({ peakMb }) => peakMb)) - median(idle.map(({ peakMb }) => peakMb)),
    wrong: results.map(({ outputs }) => firstMismatch(testCase, [[outputs]])).find(Boolean),
  });
  const { ms, mb, wrong } = sumUp(ours);
  if (wrong) throw new Error(`the first result is wrong: ${wrong}`);
  const peers = [...theirs].map(([build, results]) => ({
    label: build === "onnxruntime-web" ? build : `LiteRT.js ${build}`,
    ...sumUp(results),
  }));
  const peer = peers.sort((a, b) => a.ms - b.ms).at(0);
  if (peer?.wrong) notes.add(`${peer.label} is wrong: ${peer.wrong}`);
  if (threads > 1 && format === "tflite" && !builds.includes("threaded"))
    notes.add("LiteRT.js has no threads on this host");
  const compared = peer && { peerMs: peer.ms, ratio: peer.ms / ms, peerMb: peer.mb, memoryRatio: peer.mb / mb };
  return { figures: { kernletMs: ms, kernletMb: mb, ...compared }, peer: peer?.label, notes: [...notes] };
}

/** From a fresh process to the first result: the time, and the peak memory above that of an idle process. */
export async function startupTable(cases: readonly ModelCase[], options: HostOptions): Promise<Table<Figure>> {
  const { threads, selfCheck, format = "tflite" } = options;
  const builds: Peer[] =
    format === "onnx" ? [PEERS.onnx] : await candidateBuilds(threads, (name) => readFile(liteRtFile(name)));
  const subject = selfCheck ? PEERS[format] : "Kernlet";
  const columns: Column<Figure>[] = [
    { figure: "kernletMs", title: `${subject} ms` },
    { figure: "peerMs", title: `${PEERS[format]} ms` },
    { figure: "ratio", title: "sooner", isRatio: true },
    { figure: "kernletMb", title: `${subject} MiB` },
    { figure: "peerMb", title: `${PEERS[format]} MiB` },
    { figure: "memoryRatio", title: "smaller", isRatio: true },
  ];
  const rows = measureEach(cases, (testCase) =>
    selfCheck ? measure(testCase, builds[0], [builds[0]], options) : measure(testCase, "kernlet", builds, options),
  );
  return { host: `Start-up in Node ${process.versions.node}`, threads, columns, rows };
}
