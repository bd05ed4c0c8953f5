import { KernletError, type Tensor } from "@kernlet/tensor-types";
import { Heap } from "./heap.ts";
import { type Input, InputScope, type Inputs } from "./inputs.ts";
import { KernelMemory } from "./kernel-memory.ts";
import type { Observer } from "./linked-kernels.ts";
import { type Linked, Machine, type Run } from "./machine.ts";
import { infoOf, type Outputs, withAliases } from "./ports.ts";
import { type ProfileEntry, type ProfileOptions, profile } from "./profile.ts";
import type { CompiledModel, Entry, Port, TensorInfo } from "./program.ts";
import { owned, State } from "./state.ts";
import type { ThreadPool } from "./threads/pool.ts";

/** The default of {@link RuntimeOptions.memoryLimit}. */
export const DEFAULT_MEMORY_LIMIT = 2 ** 31;
/** What a string takes in a list. */
const REFERENCE_BYTES = 8;

/** The limits under which a model runs. */
export interface RuntimeOptions {
  /** The most bytes that the model's weights and intermediate tensors may take. 2 GiB by default. */
  readonly memoryLimit?: number;
  /** The most iterations that the loops of one run may take together. 1,000,000 by default. */
  readonly maxLoopIterations?: number;
}

/** A set of inputs and outputs through which a model can be run. A model with one input also takes it by itself. */
export interface Signature<In = Inputs | Input, Out = Outputs> {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** Runs the model. The inputs are read before this returns, and never changed. */
  run(inputs: In): Promise<Out>;
  /** Runs the model and waits for it. */
  runSync(inputs: In): Out;
  /** Times each kernel over several runs, leaving the model's state as it was. */
  profile(inputs: In, options?: ProfileOptions): ProfileEntry[];
}

/** A loaded model. Its own inputs and outputs are those of its main graph. */
export interface Model<In = Inputs | Input, Out = Outputs> extends Signature<In, Out> {
  readonly signatures: Readonly<Record<string, Signature>>;
  /** How many threads it runs on: fewer than were asked for if the host lacks the cores, or cannot share memory. */
  readonly threads: number;
  /** The size of the memory that holds its weights and intermediate tensors. */
  readonly memoryBytes: number;
  /** Puts variables and recurrent state back to their first values. */
  reset(): void;
  /** Frees the model now instead of when it is dropped. Later use is an error. */
  dispose(): void;
  [Symbol.dispose](): void;
}

/** Everything that `dispose` lets go of. */
interface Session {
  readonly heap: Heap;
  readonly pool?: ThreadPool;
  readonly state: State;
  readonly functions: readonly Linked[];
}

function newRun(observer?: Observer): Run {
  return { made: new WeakSet(), observer, iterations: 0 };
}

/** Checks that an option is a number of at least `least`. */
export function checkLimit(name: string, value: number, least = 0): number {
  if (typeof value === "number" && value >= least) return value;
  throw new KernletError("InvalidArgument", `${name} must be a number of ${least} or more, got ${String(value)}`);
}

function openSession(compiled: CompiledModel, options: RuntimeOptions, pool?: ThreadPool): Session {
  const { memoryLimit = DEFAULT_MEMORY_LIMIT, maxLoopIterations = 1_000_000 } = options;
  const heap = new Heap(checkLimit("memoryLimit", memoryLimit), pool !== undefined);
  const machine = new Machine(
    new KernelMemory(heap),
    compiled.state.length,
    checkLimit("maxLoopIterations", maxLoopIterations),
    pool,
  );
  const state = new State(compiled.state);
  for (const callee of compiled.setup) state.call(machine.link(callee), [], newRun());
  state.save();
  return { heap, pool, state, functions: compiled.functions.map((callee) => machine.link(callee)) };
}

/** A model may list one tensor as any number of outputs, and each gets a copy. */
function checkSize(outputs: readonly Port[], results: readonly Tensor[], memoryLimit: number): void {
  let bytes = 0;
  for (const { position } of outputs) {
    const { data } = results[position];
    bytes += ArrayBuffer.isView(data) ? data.byteLength : REFERENCE_BYTES * data.length;
  }
  if (bytes <= memoryLimit) return;
  throw new KernletError("MemoryLimit", `the outputs need ${bytes} bytes of memory, and memoryLimit is ${memoryLimit}`);
}

function signatureOf({ callee, inputs, outputs }: Entry, session: () => Session): Signature {
  const scope = new InputScope(inputs);
  const runSync = (given: Inputs | Input): Outputs => {
    const { heap, state, functions } = session();
    const run = newRun();
    const results = state.call(functions[callee], scope.bind(given), run, (own) => checkSize(outputs, own, heap.limit));
    const named = outputs.map(({ name, position }) => {
      const tensor = owned(results[position], run);
      return [name, { ...tensor, shape: [...tensor.shape] }];
    });
    return withAliases(Object.fromEntries(named), outputs);
  };
  return {
    inputs: inputs.map(infoOf),
    outputs: outputs.map(infoOf),
    runSync,
    run: async (given) => runSync(given),
    profile(given, options) {
      const { state, functions } = session();
      const args = [...scope.bind(given), ...state.values()];
      return profile((observer) => functions[callee](args, newRun(observer)), options);
    },
  };
}

function modelOf(opened: Session, main: Entry, signatures: CompiledModel["signatures"]): Model {
  const holder: { session?: Session } = { session: opened };
  const session = (): Session => {
    if (holder.session) return holder.session;
    throw new KernletError("Disposed", "the model has been disposed");
  };
  const dispose = (): void => {
    holder.session?.pool?.stop();
    holder.session = undefined;
  };
  // Where a host lacks the symbol, compilers of `using` look for this one.
  const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");
  const named = signatures.map((entry) => [entry.name, signatureOf(entry, session)]);
  return {
    ...signatureOf(main, session),
    signatures: Object.setPrototypeOf(Object.fromEntries(named), null),
    get threads(): number {
      return holder.session?.pool?.threads ?? 1;
    },
    get memoryBytes(): number {
      return holder.session?.heap.bytes.length ?? 0;
    },
    reset: () => session().state.restore(),
    dispose,
    [DISPOSE]: dispose,
  };
}

/**
 * Gives a compiled model its memory, and sets its state up.
 * @param pool Threads to run on, which the model then owns. Its code must have been compiled for shared memory.
 */
export function instantiate(compiled: CompiledModel, options: RuntimeOptions = {}, pool?: ThreadPool): Model {
  const session = openSession(compiled, options, pool);
  pool?.stopAfter(session);
  return modelOf(session, compiled.main, compiled.signatures);
}
