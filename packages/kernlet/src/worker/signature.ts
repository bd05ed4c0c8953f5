import type { Held, Input, Inputs, Outputs, RunOptions, Signature } from "@kernlet/runtime";
import { destinationsOf, InputScope, infoOf, withAliases } from "@kernlet/runtime/caller";
import { KernletError, quote, type Tensor, type TypedArray, typeOf } from "@kernlet/tensor-types";
import { type Handle, unavailable, unsendable } from "./lease.ts";
import { Parcel } from "./parcel.ts";
import type { Kept, Ports } from "./protocol.ts";
import { heldBy, type RemoteHeld, residentOf } from "./resident.ts";

/** Passes on what is neither a `GPUBuffer` nor a tensor in one. */
function offGpu<Given>(given: Given): Given {
  if ("gpuBuffer" in Object(given) || "mapAsync" in Object(given)) throw unsendable("a GPUBuffer");
  return given;
}

function pack(arg: Tensor | Held, parcel: Parcel): Tensor | Kept {
  if ("buffer" in arg) return { ...typeOf(arg), id: (arg as RemoteHeld).buffer.handle.id };
  if (arg.dtype === "string") return arg;
  const data = parcel.take(arg.dtype, arg.data.length);
  data.set(arg.data as never);
  return { ...arg, data } as Tensor;
}

/** Copies an output from the parcel to the start of the caller's array. */
function unpack(name: string, output: Tensor, array: TypedArray): Tensor {
  const { length } = output.data;
  if (length > array.length) {
    throw new KernletError("InvalidShape", `the array in out for ${quote(name)} was detached or shrunk during the run`);
  }
  array.set(output.data as never);
  return { ...output, data: length === array.length ? array : array.subarray(0, length) } as Tensor;
}

/** Stands in for one signature of a stream in a worker, or for its main graph. */
export function signatureOf(stream: Handle, ports: Ports, signature?: string): Signature {
  const { lease } = stream;
  const [inputs, outputs] = [ports.inputs, ports.outputs].map((list) =>
    list.map((info, position) => ({ ...info, position })),
  );
  const scope = new InputScope(inputs);
  let spare: ArrayBuffer | undefined;
  const run = async (given: Inputs | Input, options?: RunOptions<string>): Promise<Outputs> => {
    stream.checkOpen();
    const args = scope.bind(given, (input) => heldBy(lease, offGpu(input)));
    Object.values(options?.out ?? {}).forEach(offGpu);
    // Where `run` is a callback of `map`, it gets an index here.
    const destinations = typeof options === "object" ? destinationsOf(outputs, options) : [];
    const parcel = new Parcel([...args.map((arg) => "data" in arg && arg.data), ...destinations], spare);
    spare = undefined;
    const out = outputs.flatMap(({ name, dtype }, i) => {
      const to = destinations[i];
      return typeof to === "object" ? [[name, parcel.take(dtype, to.length)]] : [];
    });
    const request = {
      kind: "run" as const,
      stream: stream.id,
      signature,
      inputs: args.map((arg) => pack(arg, parcel)),
      out: Object.fromEntries(out),
      keep: outputs.filter((_, i) => destinations[i] === "device").map(({ name }) => name),
      parcel: parcel.buffer,
    };
    const reply = await lease.ask(request, [new Uint8Array(parcel.buffer)]);
    // Only a caller who spares allocations wants memory held for the next run.
    if (destinations.length > 0) spare = reply.parcel;
    const named = reply.outputs.map((output, i) => {
      const [{ name }, to] = [outputs[i], destinations[i]];
      if ("id" in output) return [name, residentOf(lease, output)];
      return [name, typeof to === "object" ? unpack(name, output, to) : output];
    });
    return withAliases(Object.fromEntries(named), outputs);
  };
  return {
    inputs: inputs.map(infoOf),
    outputs: outputs.map(infoOf),
    // Which outputs are resident follows from the options, which the overloads say.
    run: run as never,
    runSync: unavailable("runSync", "use run"),
    profile: unavailable("profile", "load it without the worker option"),
  };
}
