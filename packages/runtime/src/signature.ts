import type { DataType, Tensor } from "@kernlet/tensor-types";
import { type Destination, destinationsOf, type RunOptions } from "./destinations.ts";
import { isHeld } from "./device.ts";
import { type Input, InputScope, type Inputs } from "./inputs.ts";
import { clearOf, deliver } from "./outputs.ts";
import { infoOf, type Outputs, withAliases, withOwnShape } from "./ports.ts";
import { type ProfileEntry, type ProfileOptions, profile } from "./profile.ts";
import type { Content, Entry, Held, TensorInfo } from "./program.ts";
import { heldBy, type ResidentTensor, residentOf } from "./resident.ts";
import type { RunState } from "./run-state.ts";
import { inRun, type Lease, type Session, withRoom } from "./session.ts";
import type { State } from "./state.ts";
import { atOnce, type Task } from "./task.ts";

/** A run's outputs, of which those named in `keep` are resident. */
export type KeptOutputs<Out, Kept extends keyof Out> = [Kept] extends [never]
  ? Out
  : { [Name in Kept]: ResidentTensor<Out[Name] extends { dtype: infer D extends DataType } ? D : DataType> } & Omit<
      Out,
      Kept
    >;

/** A set of inputs and outputs through which a model can be run. A model with one input also takes it by itself. */
export interface Signature<In = Inputs | Input, Out = Outputs> {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** Runs the model, and puts outputs where the options say. */
  run<const Kept extends keyof Out = never>(inputs: In, options: RunOptions<Kept>): Promise<KeptOutputs<Out, Kept>>;
  /** Runs the model. The inputs are read before this returns, and never changed. */
  run(inputs: In): Promise<Out>;
  /** Runs the model, puts outputs where the options say, and waits for it. */
  runSync<const Kept extends keyof Out = never>(inputs: In, options: RunOptions<Kept>): KeptOutputs<Out, Kept>;
  /** Runs the model and waits for it. */
  runSync(inputs: In): Out;
  /** Times each kernel over several runs, leaving the model's state as it was. */
  profile(inputs: In, options?: ProfileOptions): ProfileEntry[];
}

const NEW_ARRAYS: readonly Destination[] = [];

/** If anything fails, the state stays as it was. */
function* runOnce(
  { device, functions }: Session,
  state: State,
  { callee, outputs }: Entry,
  args: readonly Content[],
  destinations: readonly Destination[],
  run: RunState,
): Task<(Tensor | Held)[]> {
  const before = state.values();
  const given = yield* functions[callee](args.concat(before), run);
  const results = destinations === NEW_ARRAYS ? given : given.map((result) => clearOf(destinations, result, run));
  const commit = state.stage(results.splice(results.length - before.length), run);
  const delivered = deliver(device, outputs, results, destinations, run);
  commit();
  return delivered;
}

/** The two halves of a run: checking its inputs, and doing it. */
export interface Runner {
  bind(given: Inputs | Input): (Tensor | Held)[];
  runBound(state: State, args: readonly Content[], options?: RunOptions<string>): Outputs;
}

export function runnerOf(entry: Entry, model: Lease<Session>): Runner {
  const scope = new InputScope(entry.inputs);
  const findHeld = (input: Input): Held | undefined => heldBy(model, input);
  // A copy of this has each name as its own property already, so that even `__proto__` can be assigned.
  const blank = Object.fromEntries(entry.outputs.map(({ name }) => [name, undefined]));
  return {
    bind: (given) => scope.bind(given, findHeld),
    runBound(state, args, options) {
      const session = model.get();
      // Where `run` is a callback of `map`, it gets an index here.
      const destinations = typeof options === "object" ? destinationsOf(entry.outputs, options) : NEW_ARRAYS;
      const results = atOnce(
        withRoom(session, () => inRun(session, (run) => runOnce(session, state, entry, args, destinations, run))),
      );
      const outputs: Record<string, unknown> = { ...blank };
      results.forEach((result, i) => {
        outputs[entry.outputs[i].name] = isHeld(result) ? residentOf(model, result) : withOwnShape(result);
      });
      return withAliases(outputs as Outputs, entry.outputs);
    },
  };
}

export function signatureOf(entry: Entry, model: Lease<Session>, stateOf: () => State): Signature {
  const { bind, runBound } = runnerOf(entry, model);
  const runSync = (given: Inputs | Input, options?: RunOptions<string>): Outputs =>
    runBound(stateOf(), bind(given), options);
  const run = async (given: Inputs | Input, options?: RunOptions<string>): Promise<Outputs> => runSync(given, options);
  return {
    inputs: entry.inputs.map(infoOf),
    outputs: entry.outputs.map(infoOf),
    // Which outputs are resident follows from the options, which the overloads say.
    runSync: runSync as never,
    run: run as never,
    profile(given, options) {
      const session = model.get();
      const args = [...bind(given), ...stateOf().values()];
      const linked = session.functions[entry.callee];
      return atOnce(
        withRoom(session, () => profile((observer) => inRun(session, (run) => linked(args, run), observer), options)),
      );
    },
  };
}
