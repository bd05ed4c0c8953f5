import type { Named } from "@kernlet/conformance";
import type { Tensor } from "@kernlet/tensor-types";
import type { Runtime, Session } from "../runtimes/session.ts";
import { type PairTiming, type Slicer, slicerOf, timePair } from "./timing.ts";

/** One model to time. It and its result are plain data, so that they can cross into a page. */
export interface Job {
  readonly model: Uint8Array;
  /** The inputs of each of the case's runs. The first are the ones timed. */
  readonly inputs: readonly (readonly Tensor[])[];
  readonly threads: number;
}

/** The outputs of each of a case's runs. */
export type Replay = readonly (readonly Named[])[];

/** What one runtime computed: before the timing and, if its state can be reset, after it too. */
export interface Entrant {
  readonly label: string;
  readonly threads: number;
  readonly replays: readonly Replay[];
}

/** An entrant that was timed against the subject. */
export interface Rival extends Entrant {
  readonly timing: PairTiming;
}

/** The subject against the fastest of its peers. */
export interface RaceResult {
  readonly subject: Entrant;
  readonly subjectMs: number;
  readonly peer?: Rival;
  readonly peerErrors: readonly string[];
  /** The subject against itself on one thread, when more were asked for. */
  readonly oneThread?: Rival;
}

/** Runs a session on each of a job's inputs, in order. */
export async function replay(session: Session, { inputs }: Pick<Job, "inputs">): Promise<Replay> {
  const outputs: Named[][] = [];
  for (const run of inputs) {
    outputs.push((await session.run(run)).map((tensor, index) => ({ name: session.outputNames[index], tensor })));
  }
  return outputs;
}

/** A loaded model that has got through the case's runs once. */
export interface Runner {
  readonly session: Session;
  readonly firstReplay: Replay;
}

/** Replays the job once more, if the runner's state can be reset. */
export async function finish({ session, firstReplay }: Runner, job: Job): Promise<Entrant> {
  const replays = [firstReplay];
  if (session.reset) {
    session.reset();
    replays.push(await replay(session, job));
  }
  return { label: session.label, threads: session.threads, replays };
}

/** Times two runners in turns, on the job's first inputs. */
export function timeRunners(subject: Runner, rival: Runner, { inputs: [inputs] }: Job): Promise<PairTiming> {
  const slicerFor = ({ session }: Runner): Slicer => session.slicer?.(inputs) ?? slicerOf(() => session.run(inputs));
  return timePair(slicerFor(subject), slicerFor(rival));
}

async function challenge(subject: Runner, rival: Runner, job: Job): Promise<Rival> {
  const timing = await timeRunners(subject, rival, job);
  return { ...(await finish(rival, job)), timing };
}

/**
 * Times `runtime` beside each of `peers` in turn, and keeps the peer that does best against it.
 * That a peer cannot run the model is part of the result; the subject's errors are thrown.
 */
export async function race(job: Job, runtime: Runtime, peers: readonly Runtime[]): Promise<RaceResult> {
  const sessions: Session[] = [];
  const enter = async (load: Runtime, threads: number): Promise<Runner> => {
    const session = await load(job.model, threads);
    sessions.push(session);
    return { session, firstReplay: await replay(session, job) };
  };
  try {
    const subject = await enter(runtime, job.threads);
    const rivals: Rival[] = [];
    const peerErrors = new Set<string>();
    for (const peer of peers) {
      const runner = await enter(peer, job.threads).catch((error: unknown) => void peerErrors.add(String(error)));
      if (runner) rivals.push(await challenge(subject, runner, job));
    }
    const peer = rivals.sort((a, b) => a.timing.ratio - b.timing.ratio).at(0);
    const oneThread = job.threads > 1 ? await challenge(subject, await enter(runtime, 1), job) : undefined;
    // With no rival at all, the subject still gets its own time.
    const { subjectMs } = (peer ?? oneThread ?? (await challenge(subject, subject, job))).timing;
    return { subject: await finish(subject, job), subjectMs, peer, peerErrors: [...peerErrors], oneThread };
  } finally {
    for (const session of sessions) session.dispose();
  }
}
