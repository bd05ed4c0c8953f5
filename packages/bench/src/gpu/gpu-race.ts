import type { CallCounts, countCalls } from "@kernlet/conformance";
import type { Ports } from "../language/engines.ts";
import type { Format, Runtime, Session } from "../runtimes/session.ts";
import { type Entrant, finish, type Job, type Runner, replay, timeRunners } from "../speed/race.ts";
import { type PairTiming, slicerOf } from "../speed/timing.ts";

/** One model to run on a GPU. */
export interface GpuJob extends Job {
  readonly format: Format;
  /** Those of a language model, which makes its own inputs. */
  readonly language?: Ports;
  readonly isTimed: boolean;
}

/** What one runtime computed, and what it asked of the GPU. */
export interface GpuEntrant extends Entrant {
  /** From the model's bytes to the first run's outputs. */
  readonly firstMs: number;
  /** Those that the load and the first run made. */
  readonly shaders: number;
  readonly warm: CallCounts;
}

/** The subject beside its peer, or why the peer cannot run the model. */
export interface GpuResult {
  readonly subject: GpuEntrant;
  readonly peer?: GpuEntrant;
  readonly peerError?: string;
  /** Against the peer, or without one against itself. */
  readonly timing?: PairTiming;
}

/** A runtime may keep what its second run makes, as where it has seen a second length. */
const RUNS_BEFORE_COUNTING = 2;
/** The peers record a run in WebAssembly, which the engine optimises late. This comes before the usual warm-up. */
const SETTLING_MS = 3000;

type Counted = Runner & Omit<GpuEntrant, keyof Entrant>;

/** Counts the calls of both runtimes, and times them in turns if the job says so. The subject's errors are thrown. */
export async function raceOnGpu(
  job: GpuJob,
  runtime: Runtime,
  peerRuntime: Runtime,
  count: typeof countCalls,
): Promise<GpuResult> {
  const sessions: Session[] = [];
  const [first, ...others] = job.inputs;

  async function enter(load: Runtime): Promise<Counted> {
    const firstReplay: Runner["firstReplay"][number][] = [];
    const start = performance.now();
    const { shaders } = await count(async () => {
      sessions.unshift(await load(job.model, job.threads));
      firstReplay.push(...(await replay(sessions[0], { inputs: [first] })));
    });
    const firstMs = performance.now() - start;
    const [session] = sessions;
    firstReplay.push(...(await replay(session, { inputs: others })));
    for (let run = 0; run < RUNS_BEFORE_COUNTING; run++) await session.run(first);
    return { session, firstReplay, firstMs, shaders, warm: await count(async () => session.run(first)) };
  }

  async function leave({ firstMs, shaders, warm, ...runner }: Counted): Promise<GpuEntrant> {
    return { ...(await finish(runner, job)), firstMs, shaders, warm };
  }

  try {
    const subject = await enter(runtime);
    const entered = await enter(peerRuntime).catch((error: unknown) => String(error).split("\n")[0]);
    const [peer, peerError] = typeof entered === "string" ? [undefined, entered] : [entered, undefined];
    if (job.isTimed && peer) await slicerOf(() => peer.session.run(first))(SETTLING_MS);
    const timing = job.isTimed ? await timeRunners(subject, peer ?? subject, job) : undefined;
    return { subject: await leave(subject), peer: peer && (await leave(peer)), peerError, timing };
  } finally {
    for (const session of sessions) session.dispose();
  }
}
