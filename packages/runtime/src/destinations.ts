import {
  byteLength,
  type DataType,
  formatType,
  KernletError,
  quote,
  type Tensor,
  type TensorType,
  type TypedArray,
  typeInfo,
} from "@kernlet/tensor-types";
import type { TensorInfo } from "./program.ts";

/** Where a run puts its outputs. By default, each is a new tensor. */
export interface RunOptions<Kept extends PropertyKey = never> {
  /** Arrays to write outputs into, by name, or tensors for their arrays. One that is longer gets the output at its start. */
  readonly out?: Readonly<Record<string, TypedArray | Uint8ClampedArray | Tensor>>;
  /** The outputs to leave in the model's memory, as resident tensors. */
  readonly keep?: readonly Kept[];
}

/** Where one output goes: into a caller's array, into a buffer of its own on the device, or else into a new array. */
export type Destination = TypedArray | "device" | undefined;

/** The second class of array that a type takes, as an input does. */
const OTHER_ARRAYS: Partial<Record<DataType, string>> = { uint8: "Uint8ClampedArray", float16: "Float16Array" };

/** Whether two arrays share any byte. */
export function overlap(a: ArrayBufferView, b: ArrayBufferView): boolean {
  if (a.buffer !== b.buffer) return false;
  return Math.max(a.byteOffset, b.byteOffset) < Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength);
}

function checkArray(name: string, dtype: DataType, given: unknown): TypedArray {
  const data = ArrayBuffer.isView(given) ? given : (given as Partial<Tensor> | undefined)?.data;
  const { array } = typeInfo(dtype);
  if (ArrayBuffer.isView(data)) {
    const { [Symbol.toStringTag]: kind } = data as TypedArray;
    if (kind === array.name) return data as TypedArray;
    if (kind === OTHER_ARRAYS[dtype]) return new array(data.buffer, data.byteOffset, (data as TypedArray).length);
  }
  throw new KernletError("InvalidType", `output ${quote(name)} is ${dtype}, so its array in out must be ${array.name}`);
}

/** The position of an output that has no destination yet, and can have one. */
function placeOf(name: string, ports: readonly TensorInfo[], destinations: readonly Destination[]): number {
  const at = ports.findIndex((port) => port.name === name || port.aliases?.includes(name));
  if (at < 0) {
    const names = ports.map((port) => quote(port.name)).join(", ");
    throw new KernletError("UnknownOutput", `there is no output ${quote(name)}; the model gives ${names}`);
  }
  if (destinations[at]) throw new KernletError("InvalidArgument", `output ${quote(name)} is named twice`);
  if (ports[at].dtype !== "string") return at;
  throw new KernletError("InvalidType", `output ${quote(name)} holds strings, which out and keep do not take`);
}

/** Checks a run's options, and gives the destination of each of a model's outputs. */
export function destinationsOf(ports: readonly TensorInfo[], options?: RunOptions<PropertyKey>): Destination[] {
  const { out = {}, keep = [] } = options ?? {};
  if (typeof out !== "object" || out === null || Symbol.iterator in out) {
    throw new KernletError("InvalidArgument", "out must be an object with arrays by the names of outputs");
  }
  if (!Array.isArray(keep)) throw new KernletError("InvalidArgument", "keep must be a list of the names of outputs");
  const destinations: Destination[] = [];
  for (const name of keep) destinations[placeOf(String(name), ports, destinations)] = "device";
  for (const name of Object.keys(out)) {
    const at = placeOf(name, ports, destinations);
    const array = checkArray(name, ports[at].dtype, out[name]);
    const other = destinations.findIndex((to) => typeof to === "object" && overlap(to, array));
    if (other >= 0) {
      const names = `${quote(ports[other].name)} and ${quote(name)}`;
      throw new KernletError("InvalidArgument", `the arrays in out for ${names} overlap`);
    }
    destinations[at] = array;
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
