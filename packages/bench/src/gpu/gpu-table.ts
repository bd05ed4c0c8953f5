import type { GpuHost } from "../hosts/gpu-host.ts";
import { type Column, type Measured, measureEach, type Row, type Table } from "../report.ts";
import { PEERS } from "../runtimes/session.ts";
import type { Prepared, Workload } from "../workloads.ts";
import type { GpuEntrant, GpuResult } from "./gpu-race.ts";

const TIMES = [
  { figure: "kernletMs", title: "Kernlet ms" },
  { figure: "peerMs", title: "peer ms" },
  { figure: "ratio", title: "speed-up", isRatio: true },
  { figure: "firstMs", beside: "peerFirstMs", title: "first result ms" },
] as const satisfies Column<string>[];

const COUNTS = [
  { figure: "shaders", beside: "peerShaders", title: "shaders", isCount: true },
  { figure: "dispatches", beside: "peerDispatches", title: "dispatches", isCount: true },
  { figure: "dispatchRatio", title: "fewer dispatches", isRatio: true },
  { figure: "submits", beside: "peerSubmits", title: "submits", isCount: true },
  { figure: "bindGroups", beside: "peerBindGroups", title: "new bind groups", isCount: true },
  { figure: "buffers", beside: "peerBuffers", title: "new buffers", isCount: true },
] as const satisfies Column<string>[];

type AnyColumn = (typeof TIMES)[number] | (typeof COUNTS)[number];
type Figure = AnyColumn["figure"] | Extract<AnyColumn, { beside: string }>["beside"];
type Figures = Row<Figure>["figures"];

function countsOf({ shaders, warm }: GpuEntrant, peer?: GpuEntrant): Figures {
  const theirs = peer?.warm;
  return {
    ...warm,
    shaders,
    peerShaders: peer?.shaders,
    peerDispatches: theirs?.dispatches,
    dispatchRatio: theirs?.dispatches && warm.dispatches ? theirs.dispatches / warm.dispatches : undefined,
    peerSubmits: theirs?.submits,
    peerBindGroups: theirs?.bindGroups,
    peerBuffers: theirs?.buffers,
  };
}

function timesOf({ subject, peer, timing }: GpuResult): Figures {
  if (!timing) return {};
  const own = { kernletMs: timing.subjectMs, firstMs: subject.firstMs };
  return peer ? { ...own, peerMs: timing.otherMs, ratio: timing.ratio, peerFirstMs: peer.firstMs } : own;
}

/** Turns a race into figures, or throws if the subject's outputs are wrong. */
function judge({ job, mismatch }: Prepared, result: GpuResult): Measured<Figure> {
  const { subject, peer, peerError } = result;
  const notes = peerError ? [`${PEERS[job.format]} cannot run it: ${peerError}`] : [];
  const wrong = mismatch(subject.replays);
  if (wrong) throw new Error(`${subject.label} is wrong: ${wrong}`);
  const peerWrong = peer && mismatch(peer.replays);
  if (peerWrong) notes.push(`${peer.label} is wrong: ${peerWrong}`);
  for (const entrant of [subject, peer]) {
    if (entrant?.warm.dispatches === 0) notes.push(`${entrant.label} ran it all on the CPU`);
    if (entrant?.warm.shaders) notes.push(`${entrant.label} made ${entrant.warm.shaders} shaders in a warm run`);
  }
  return { figures: { ...timesOf(result), ...countsOf(subject, peer) }, peer: peer?.label, notes };
}

/** What Kernlet and its peer ask of WebGPU, and on a real GPU how long they take. */
export function gpuTable(workloads: readonly Workload[], host: GpuHost): Table<Figure> {
  const { name, isSoftware } = host.adapter;
  const rows = measureEach(workloads, async (workload) => {
    const prepared = await workload.prepare();
    return judge(prepared, await host.race({ ...prepared.job, threads: 1, isTimed: !isSoftware }));
  });
  const adapter = `WebGPU on ${name}${isSoftware ? ", in software and so without times" : ""}`;
  return { host: `${host.name}, ${adapter}`, threads: 1, columns: isSoftware ? COUNTS : [...TIMES, ...COUNTS], rows };
}
