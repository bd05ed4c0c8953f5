import {
  type Content,
  type Entry,
  type Input,
  InputScope,
  type Inputs,
  infoOf,
  type Outputs,
  type ProfileOptions,
  type Signature,
  withAliases,
} from "@kernlet/runtime";
import {
  destinationsOf,
  heldBy,
  inRun,
  type Lease,
  profile,
  type Session,
  type State,
  type Task,
  withOwnShape,
  withRoom,
} from "@kernlet/runtime/devices";
import type { Lot } from "../device/pool.ts";
import { heldInBuffer, isGpuBuffer } from "./buffers.ts";
import { cannotWait, deviceOf, residentOnGpu } from "./resident.ts";
import { admit, type Places, runOnce } from "./run.ts";
import type { GpuRunOptions } from "./types.ts";

type Options = GpuRunOptions<string, Readonly<Record<string, unknown>>>;

/** To the checks that all devices share, an output that goes into a buffer is one that is kept. */
function placesOf({ outputs }: Entry, options: Options | undefined): Places {
  // Where `run` is a callback of `map`, it gets an index here.
  const { out, keep = [] } = (typeof options === "object" && options) || {};
  const entries = typeof out === "object" && out ? Object.entries(out) : [];
  const names = entries.flatMap(([name, place]) => (isGpuBuffer(place) ? [name] : []));
  const own =
    names.length > 0 && Array.isArray(keep)
      ? { out: Object.fromEntries(entries.filter(([name]) => !names.includes(name))), keep: [...keep, ...names] }
      : { out, keep };
  const bufferFor = ({ name, aliases = [] }: Entry["outputs"][number]): GPUBuffer | undefined =>
    [name, ...aliases].flatMap((key) => (names.includes(key) ? [out?.[key] as GPUBuffer] : []))[0];
  return {
    destinations: destinationsOf(outputs, own as Parameters<typeof destinationsOf>[1]),
    buffers: outputs.map(bufferFor),
  };
}

/** The members through which a model on a GPU is run. Their types are those of `GpuSignature`. */
export function signatureOf(entry: Entry, model: Lease<Session>, stateOf: () => State): Signature {
  const scope = new InputScope(entry.inputs);

  /** Reads the inputs now, and does some work with them in its turn. */
  async function call<Result>(
    given: Inputs | Input,
    work: (session: Session, state: State, args: Content[]) => Task<Result>,
  ): Promise<Result> {
    const [session, state, device] = [model.get(), stateOf(), deviceOf(model)];
    const bound = scope.bind(given, (input) => heldBy(model, input) ?? heldInBuffer(input));
    device.gpu.faults.checkAlive();
    const lots: Lot[] = [];
    const args = admit(device, bound, lots);
    return device.perform(function* () {
      try {
        return yield* withRoom(session, () => work(session, state, args));
      } finally {
        for (const lot of lots) device.free(lot);
      }
    });
  }

  async function run(given: Inputs | Input, options?: Options): Promise<Outputs> {
    const places = placesOf(entry, options);
    const results = await call(given, (session, state, args) =>
      inRun(session, (own) => runOnce(session, state, entry, args, places, own)),
    );
    const named = results.map((result, i) => [
      entry.outputs[i].name,
      "buffer" in result ? residentOnGpu(model, result) : "data" in result ? withOwnShape(result) : result,
    ]);
    return withAliases(Object.fromEntries(named), entry.outputs);
  }

  const profileOf = (given: Inputs | Input, options?: ProfileOptions): unknown =>
    call(given, (session, state, args) =>
      profile(function* (observer) {
        yield* inRun(session, (own) => session.functions[entry.callee]([...args, ...state.values()], own), observer);
        yield* deviceOf(model).fetch([]);
      }, options),
    );

  return {
    inputs: entry.inputs.map(infoOf),
    outputs: entry.outputs.map(infoOf),
    run: run as never,
    runSync: cannotWait("runSync", "use run"),
    profile: profileOf as never,
  };
}
