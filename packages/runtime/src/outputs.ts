import {
  byteLength,
  bytesOf,
  formatType,
  KernletError,
  quote,
  type Tensor,
  type TensorType,
  type TypedArray,
  typeInfo,
  typeOf,
} from "@kernlet/tensor-types";
import { type Device, download, isHeld } from "./device.ts";
import type { Content, Held, Port, TensorInfo } from "./program.ts";
import type { RunState } from "./run-state.ts";

/** What a string takes in a list. */
const REFERENCE_BYTES = 8;

/** Where a run puts its outputs. By default, each is a new tensor. */
export interface RunOptions<Kept extends PropertyKey = never> {
  /** Arrays to write outputs into, by name, or tensors for their arrays. One that is longer gets the output at its start. */
  readonly out?: Readonly<Record<string, TypedArray | Tensor>>;
  /** The outputs to leave in the model's memory, as resident tensors. */
  readonly keep?: readonly Kept[];
}

/** Where one output goes: into a caller's array, into a buffer of its own on the device, or else into a new array. */
export type Destination = TypedArray | "device" | undefined;

/** The destination of each of a model's outputs. */
export function destinationsOf(ports: readonly TensorInfo[], options?: RunOptions<PropertyKey>): Destination[] {
  const { out = {}, keep = [] } = options ?? {};
  const destinations: Destination[] = [];
  if (
    typeof out !== "object" ||
    out === null ||
    Array.isArray(out) ||
    ArrayBuffer.isView(out) ||
    !Array.isArray(keep)
  ) {
    throw new KernletError("InvalidArgument", "out must be an object with arrays by name, and keep a list of names");
  }
  const direct = (name: string, check: (dtype: TensorInfo["dtype"]) => Destination): void => {
    const at = ports.findIndex((port) => port.name === name || port.aliases?.includes(name));
    if (at < 0) {
      const names = ports.map((port) => quote(port.name)).join(", ");
      throw new KernletError("UnknownOutput", `there is no output ${quote(name)}; the model gives ${names}`);
    }
    if (destinations[at]) throw new KernletError("InvalidArgument", `output ${quote(name)} is named twice`);
    if (ports[at].dtype === "string") throw new KernletError("InvalidType", `output ${quote(name)} holds strings`);
    destinations[at] = check(ports[at].dtype);
  };
  for (const name of keep) direct(String(name), () => "device");
  for (const [name, given] of Object.entries(out)) {
    direct(name, (dtype) => {
      const array = (ArrayBuffer.isView(given) ? given : given?.data) as TypedArray | undefined;
      const expected = typeInfo(dtype).array.name;
      if (ArrayBuffer.isView(array) && array[Symbol.toStringTag] === expected) return array;
      throw new KernletError("InvalidType", `output ${quote(name)} is ${dtype}, so out needs a ${expected} for it`);
    });
  }
  return destinations;
}

/** The part of a caller's array that an output fills. */
export function roomIn(array: TypedArray, name: string, type: TensorType): TypedArray {
  const length = byteLength(type) / array.BYTES_PER_ELEMENT;
  if (length <= array.length) return length === array.length ? array : array.subarray(0, length);
  const problem = `output ${quote(name)} is ${formatType(type)}, and its array in out has only ${array.length} values`;
  throw new KernletError("InvalidShape", problem);
}

/** A model may list one tensor as any number of outputs, and each gets a copy. */
function checkSize(results: readonly (Tensor | Held)[], { memoryLimit }: Device): void {
  let bytes = 0;
  for (const result of results) {
    bytes += result.dtype === "string" ? REFERENCE_BYTES * (result as Tensor).data.length : byteLength(result);
  }
  if (bytes <= memoryLimit) return;
  throw new KernletError("MemoryLimit", `the outputs need ${bytes} bytes of memory, and memoryLimit is ${memoryLimit}`);
}

/** An input can come through a model as it is, and the caller may have given its array for an output too. */
export function clearOf(destinations: readonly Destination[], content: Content, run: RunState): Content {
  const data = content && !isHeld(content) ? content.data : undefined;
  const isAtRisk =
    ArrayBuffer.isView(data) && destinations.some((to) => typeof to === "object" && to.buffer === data.buffer);
  return isAtRisk ? run.adopt(run.owned(content as Tensor)) : content;
}

/** Copies a run's results to their destinations: all of them, or if that cannot be done, none. */
export function deliver(
  device: Device,
  ports: readonly Port[],
  contents: readonly Content[],
  destinations: readonly Destination[],
  run: RunState,
): (Tensor | Held)[] {
  const results = ports.map(({ position }) => contents[position] as Tensor | Held);
  checkSize(results, device);
  const outputs: (Tensor | Held)[] = [];
  try {
    for (const [i, result] of results.entries()) {
      const to = destinations[i];
      if (to === undefined) outputs.push(isHeld(result) ? download(device, result) : run.owned(result));
      else if (to === "device") outputs.push({ ...typeOf(result), buffer: device.allocate(byteLength(result)) });
      else outputs.push({ ...typeOf(result), data: roomIn(to, ports[i].name, result) } as Tensor);
    }
  } catch (error) {
    for (const output of outputs) if (isHeld(output)) device.free(output.buffer);
    throw error;
  }
  destinations.forEach((to, i) => {
    const [output, result] = [outputs[i], results[i]];
    if (isHeld(output)) device.write(output.buffer, result);
    else if (to && isHeld(result)) device.read(result.buffer, bytesOf(output));
    else if (to) bytesOf(output).set(bytesOf(result as Tensor));
  });
  return outputs;
}
