import { copyTensor, KernletError, type Tensor } from "@kernlet/tensor-types";
import { type Device, NoRoom } from "./device.ts";
import { type Linked, Machine } from "./machine.ts";
import type { Observer } from "./profile.ts";
import type { CompiledModel, Content } from "./program.ts";
import { RunState } from "./run-state.ts";
import type { State } from "./state.ts";
import type { Task } from "./task.ts";

/** Everything of a model that `dispose` lets go of. */
export interface Session {
  readonly device: Device;
  readonly machine: Machine;
  readonly maxLoopIterations: number;
  readonly functions: readonly Linked[];
  /** The state with which each stream starts. */
  readonly state: CompiledModel["state"];
  readonly streams: Map<symbol, State>;
}

/** How a model's members reach what it holds, so that disposing of it lets go of that at once. */
export class Lease<Leased> {
  private readonly what: string;
  current: Leased | undefined;

  constructor(what: string, leased: Leased) {
    this.what = what;
    this.current = leased;
  }

  /** @throws `Disposed` */
  get(): Leased {
    if (this.current) return this.current;
    throw new KernletError("Disposed", `the ${this.what} has been disposed`);
  }
}

/** Links a compiled model, and sets its state up. */
export function* openSession(compiled: CompiledModel, device: Device, maxLoopIterations: number): Task<Session> {
  const machine = new Machine(device, compiled.state.length);
  let values: Content[] = compiled.state.map(({ initial }) => initial && copyTensor(initial));
  for (const callee of compiled.setup)
    values = yield* machine.link(callee, false)(values, new RunState(maxLoopIterations));
  return {
    device,
    machine,
    maxLoopIterations,
    streams: new Map(),
    functions: compiled.functions.map((callee) => machine.link(callee, true)),
    state: compiled.state.map((slot, i) => ({ ...slot, initial: values[i] as Tensor | null })),
  };
}

/** Gives `work` the state of a new run, and another with no shared caches if it would have overwritten one. */
export function* inRun<Result>(
  session: Session,
  work: (run: RunState) => Task<Result>,
  observer?: Observer,
): Task<Result> {
  for (let sharesCaches = true; ; sharesCaches = false) {
    const run = new RunState(session.maxLoopIterations, observer);
    run.sharesCaches = sharesCaches;
    try {
      return yield* work(run);
    } catch (error) {
      if (!(sharesCaches && error instanceof KernletError && error.code === "CacheShared")) throw error;
    } finally {
      for (const buffer of run.grown) session.device.free(buffer);
    }
  }
}

/** Whether a run fits must not depend on what earlier ones have left in memory, so it gets a second try without that. */
export function* withRoom<Result>({ device, machine, streams }: Session, attempt: () => Task<Result>): Task<Result> {
  try {
    return yield* attempt();
  } catch (error) {
    if (!(error instanceof NoRoom)) throw error;
    machine.dropIdle();
    for (const state of streams.values()) state.trim();
    device.rest();
    return yield* attempt();
  }
}
