import { KernletError } from "@kernlet/tensor-types";
import type { Device } from "./device.ts";
import { type Disposer, disposer } from "./disposal.ts";
import type { Input, Inputs } from "./inputs.ts";
import { checkLimit } from "./limits.ts";
import type { Outputs } from "./ports.ts";
import type { CompiledModel } from "./program.ts";
import { Lease, openSession, type Session } from "./session.ts";
import { type Signature, signatureOf } from "./signature.ts";
import { State } from "./state.ts";
import { atOnce, type Task } from "./task.ts";
import { wasmProcessor } from "./wasm/processor.ts";
import type { ThreadPool } from "./wasm/threads/pool.ts";
import { WasmDevice } from "./wasm/wasm-device.ts";

/** The default of {@link RuntimeOptions.memoryLimit}. */
export const DEFAULT_MEMORY_LIMIT = 2 ** 31;

/** The limits under which a model runs. */
export interface RuntimeOptions {
  /** The most bytes that the model's weights, state and intermediate tensors may take. 2 GiB by default. */
  readonly memoryLimit?: number;
  /** The most iterations that the loops of one run may take together. 1,000,000 by default. */
  readonly maxLoopIterations?: number;
}

/** A way to run a model, with variables and recurrent state of its own. */
export interface Stream<In = Inputs | Input, Out = Outputs> extends Signature<In, Out>, Disposer {
  readonly signatures: Readonly<Record<string, Signature>>;
  /** Puts variables and recurrent state back to their first values. */
  reset(): void;
  /** Frees it now instead of when it is dropped. Later use is an error. */
  dispose(): void;
}

/** A loaded model. Its own inputs and outputs are those of its main graph. */
export interface Model<In = Inputs | Input, Out = Outputs> extends Stream<In, Out> {
  /** How many threads it runs on: fewer than were asked for if the host lacks the cores, or cannot share memory. */
  readonly threads: number;
  /** The size of the memory that holds its weights, state and intermediate tensors. */
  readonly memoryBytes: number;
  /** Opens another stream, whose state has its first values. It shares the model's weights and code, and ends with it. */
  stream(): Stream<In, Out>;
}

/** How a model's members call on its device. */
export interface Manner {
  readonly signatureOf: typeof signatureOf;
  /** Changes a stream's state once the runs that were called before are done. */
  inTurn(device: Device, change: () => void): void;
}

const AT_ONCE: Manner = { signatureOf, inTurn: (_, change) => change() };

type Entries = Pick<CompiledModel, "main" | "signatures"> & Manner;

function membersOf(
  { main, signatures, signatureOf, inTurn }: Entries,
  model: Lease<Session>,
  stateOf: () => State,
): Omit<Stream, keyof Disposer> {
  const named = signatures.map((entry) => [entry.name, signatureOf(entry, model, stateOf)]);
  return {
    ...signatureOf(main, model, stateOf),
    signatures: Object.setPrototypeOf(Object.fromEntries(named), null),
    reset: () => inTurn(model.get().device, stateOf().reset),
  };
}

function closer({ inTurn }: Manner, model: Lease<Session>, key: symbol): () => void {
  return () => {
    const { current } = model;
    if (current) inTurn(current.device, (current.streams.get(key) as State).reset);
    current?.streams.delete(key);
  };
}

/** Adds a stream's state to a session, and returns the function that finds it. */
function openState(model: Lease<Session>, key: symbol): () => State {
  const { device, state, streams } = model.get();
  streams.set(key, new State(device, state));
  return stateFinder(model, key);
}

/** Declared apart, since a closure made beside the device would keep it alive. */
function stateFinder(model: Lease<Session>, key: symbol): () => State {
  return () => {
    const state = model.get().streams.get(key);
    if (state) return state;
    throw new KernletError("Disposed", "the stream has been disposed");
  };
}

function streamOf(entries: Entries, model: Lease<Session>): Stream {
  const key = Symbol();
  const [stateOf, close] = [openState(model, key), closer(entries, model, key)];
  // Every member that can run it refers to `stateOf`.
  return { ...membersOf(entries, model, stateOf), ...disposer(close, stateOf) };
}

function modelOf(entries: Entries, model: Lease<Session>): Model {
  return {
    ...membersOf(entries, model, openState(model, Symbol())),
    get threads(): number {
      return model.current?.device.threads ?? 1;
    },
    get memoryBytes(): number {
      return model.current?.device.memoryBytes ?? 0;
    },
    stream: () => streamOf(entries, model),
    ...disposer(() => {
      model.current?.device.dispose();
      model.current = undefined;
    }),
  };
}

/** Links a compiled model on any device, and sets its state up. */
export function* openModel(
  compiled: CompiledModel,
  device: Device,
  { maxLoopIterations = 1_000_000 }: RuntimeOptions,
  manner: Manner,
  pool?: ThreadPool,
): Task<Model> {
  const session = yield* openSession(compiled, device, checkLimit("maxLoopIterations", maxLoopIterations));
  pool?.stopAfter(session);
  return modelOf({ main: compiled.main, signatures: compiled.signatures, ...manner }, new Lease("model", session));
}

/**
 * Gives a compiled model its memory, and sets its state up.
 * @param pool Threads to run on, which the model then owns. Its code must have been compiled for shared memory.
 */
export function instantiate(compiled: CompiledModel, options: RuntimeOptions = {}, pool?: ThreadPool): Model {
  const { memoryLimit = DEFAULT_MEMORY_LIMIT } = options;
  const device = new WasmDevice(checkLimit("memoryLimit", memoryLimit), wasmProcessor(pool));
  return atOnce(openModel(compiled, device, options, AT_ONCE, pool));
}
