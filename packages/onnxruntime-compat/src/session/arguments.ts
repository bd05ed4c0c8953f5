// Tells the forms of `create` and `run` apart, and checks them.
import { KernletError, type ModelSource } from "kernlet";
import { invalid, isObject, lacking, optionsIn } from "../errors.ts";
import type { Tensor } from "../tensor/public.ts";
import type { RunOptions, SessionOptions } from "./settings.ts";

/** Tensors may be another package's, so they are known by their members. */
export function isTensor(value: unknown): value is Tensor {
  return isObject(value) && typeof (value as Tensor).type === "string" && Array.isArray((value as Tensor).dims);
}

function partOf(buffer: ArrayBufferLike, offset: number, length: unknown = buffer.byteLength - offset): Uint8Array {
  const isWithin = (count: unknown, least: number, most: number): count is number =>
    Number.isInteger(count) && Number(count) >= least && Number(count) <= most;
  if (isWithin(offset, 0, buffer.byteLength) && isWithin(length, 1, buffer.byteLength - offset)) {
    return new Uint8Array(buffer, offset, length);
  }
  throw invalid(`byteOffset and byteLength must be whole numbers within the buffer's ${buffer.byteLength} bytes`);
}

export function createArguments(model: unknown, ...rest: readonly unknown[]): [ModelSource, SessionOptions] {
  const isBuffer = /ArrayBuffer]$/.test(Object.prototype.toString.call(model));
  if (!isBuffer && typeof model !== "string" && !ArrayBuffer.isView(model)) {
    throw invalid("the model must be a path, a URL as a string, an ArrayBuffer or a Uint8Array");
  }
  const [offset, length, options] = rest;
  if (!isBuffer || typeof offset !== "number") return [model as ModelSource, optionsIn(rest[0])];
  return [partOf(model as ArrayBufferLike, offset, length), optionsIn(options)];
}

/** The outputs that a run is to give, each with the tensor to write it into, if any. */
export type Fetches = ReadonlyMap<string, Tensor | null>;

/** An object is fetches if it has a tensor or `null` under an output's name, and otherwise options. */
function fetchesIn(given: unknown, outputs: readonly string[]): Fetches | undefined {
  if (isTensor(given)) throw invalid("the fetches must be a list of names, or tensors by name");
  if (Array.isArray(given)) {
    if (given.length === 0) throw invalid("the fetches must name an output");
    const unknown = given.findIndex((name) => !outputs.includes(name));
    if (unknown < 0) return new Map(given.map((name) => [name, null]));
    throw new KernletError(
      "UnknownOutput",
      `there is no output "${given[unknown]}"; the model gives ${JSON.stringify(outputs)}`,
    );
  }
  const entries = Object.entries(optionsIn(given));
  const named = entries.filter(([name, value]) => (value === null || isTensor(value)) && outputs.includes(name));
  return named.length > 0 ? new Map(named as [string, Tensor | null][]) : undefined;
}

/** Checks a run's options, and gives its fetches unless it wants every output. */
export function runArguments(outputs: readonly string[], second: unknown, third: unknown): Fetches | undefined {
  const fetches = fetchesIn(second, outputs);
  const { terminate, activeLoraAdapters } = optionsIn<RunOptions>(fetches ? third : second);
  if (activeLoraAdapters?.length) throw lacking("activeLoraAdapters");
  if (terminate) throw invalid("the run was ended, since its option terminate is set");
  return fetches;
}

/** A tensor for each input, in their order. Other names are passed over, as in onnxruntime-node. */
export function feedsIn(given: unknown, inputs: readonly string[]): Tensor[] {
  if (!isObject(given) || Array.isArray(given) || isTensor(given)) throw invalid("the feeds must be tensors by name");
  return inputs.map((name) => {
    const feed: unknown = Reflect.get(given, name);
    if (isTensor(feed)) return feed;
    if (feed !== undefined) throw new KernletError("InvalidType", `input ${JSON.stringify(name)} must be a Tensor`);
    throw new KernletError("MissingInput", `input ${JSON.stringify(name)} is missing from the feeds`);
  });
}
