import type { Host, HostOptions } from "../hosts/host.ts";
import { type Column, type Measured, measureEach, type Table } from "../report.ts";
import { PEERS } from "../runtimes/session.ts";
import type { Prepared, Workload } from "../workloads.ts";
import type { RaceResult } from "./race.ts";

type Figure = "kernletMs" | "peerMs" | "ratio" | "oneThreadMs" | "threadRatio";

/** Turns a race into figures, or throws if the subject's outputs are wrong. */
function judge({ mismatch }: Prepared, threads: number, peerName: string, result: RaceResult): Measured<Figure> {
  const { subject, subjectMs, peer, peerErrors, oneThread } = result;
  const wrong = mismatch([...subject.replays, ...(oneThread?.replays ?? [])]);
  if (wrong) throw new Error(`${subject.label} is wrong: ${wrong}`);
  const notes = peerErrors.map((error) => `${peerName} cannot run it: ${error}`);
  const peerWrong = peer && mismatch(peer.replays);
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
export function speedTable(workloads: readonly Workload[], host: Host, options: HostOptions): Table<Figure> {
  const { threads, selfCheck, format = "tflite" } = options;
  const peerName = host.peer ?? PEERS[format];
  const columns: Column<Figure>[] = [
    { figure: "kernletMs", title: selfCheck ? `${peerName} ms` : "Kernlet ms" },
    { figure: "peerMs", title: `${peerName} ms` },
    { figure: "ratio", title: "speed-up", isRatio: true },
  ];
  if (threads > 1) {
    columns.push(
      { figure: "oneThreadMs", title: "1 thread ms" },
      { figure: "threadRatio", title: "over 1 thread", isRatio: true },
    );
  }
  const rows = measureEach(workloads, async (workload) => {
    const prepared = await workload.prepare();
    const { model, inputs } = prepared.job;
    return judge(prepared, threads, peerName, await host.race({ model, inputs, threads }));
  });
  return { host: host.name, threads, columns, rows };
}
