import type { Case } from "@kernlet/conformance";
import { firstMismatch } from "../corpus.ts";
import type { Host, HostOptions } from "../hosts/host.ts";
import { type Column, measureEach, type Row, type Table } from "../report.ts";
import { PEERS } from "../runtimes/session.ts";
import type { RaceResult } from "./race.ts";

type Figure = "kernletMs" | "peerMs" | "ratio" | "oneThreadMs" | "threadRatio";

/** Turns a race into figures, or throws if the subject's outputs are wrong. */
function judge(
  testCase: Case,
  { threads, format = "tflite" }: HostOptions,
  result: RaceResult,
): Omit<Row<Figure>, "model"> {
  const { subject, subjectMs, peer, peerErrors, oneThread } = result;
  const wrong = firstMismatch(testCase, [...subject.replays, ...(oneThread?.replays ?? [])]);
  if (wrong) throw new Error(`${subject.label} is wrong: ${wrong}`);
  const notes = peerErrors.map((error) => `${PEERS[format]} cannot run it: ${error}`);
  const peerWrong = peer && firstMismatch(testCase, peer.replays);
  if (peerWrong) notes.push(`${peer.label} is wrong: ${peerWrong}`);
  for (const entrant of [subject, peer]) {
    if (entrant && entrant.threads !== threads) {
      notes.push(`${entrant.label} ran on ${entrant.threads} of the ${threads} threads asked for`);
    }
  }
  const figures = {
    kernletMs: subjectMs,
    peerMs: peer?.timing.otherMs,
    // A peer that this host denies its threads would flatter the ratio.
    ratio: peer?.threads === threads ? peer.timing.ratio : undefined,
    oneThreadMs: oneThread?.timing.otherMs,
    threadRatio: oneThread?.timing.ratio,
  };
  return { figures, peer: peer?.label, notes };
}

/** The time of one warm run, for Kernlet and its peer. */
export function speedTable(cases: readonly Case[], host: Host, options: HostOptions): Table<Figure> {
  const { threads, selfCheck, format = "tflite" } = options;
  const columns: Column<Figure>[] = [
    { figure: "kernletMs", title: selfCheck ? `${PEERS[format]} ms` : "Kernlet ms" },
    { figure: "peerMs", title: `${PEERS[format]} ms` },
    { figure: "ratio", title: "speed-up", isRatio: true },
  ];
  if (threads > 1) {
    columns.push(
      { figure: "oneThreadMs", title: "1 thread ms" },
      { figure: "threadRatio", title: "over 1 thread", isRatio: true },
    );
  }
  const rows = measureEach(cases, async (testCase) => {
    const inputs = testCase.runs.map((run) => run.inputs.map(({ tensor }) => tensor));
    return judge(testCase, options, await host.race({ model: testCase.model, inputs, threads }));
  });
  return { host: host.name, threads, columns, rows };
}
