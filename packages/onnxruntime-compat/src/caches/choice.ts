import type { TensorInfo, WorkerModel } from "kernlet";
import { isObject } from "../errors.ts";
import type { SessionOptions } from "../session/settings.ts";
import type { Tensor } from "../tensor/public.ts";

/** A dimension that either side leaves open fits any. */
function fits(output: TensorInfo, { dtype, shape }: TensorInfo): boolean {
  const isAlike = (size: number, axis: number): boolean => size === shape[axis] || Math.min(size, shape[axis]) < 0;
  return output.dtype === dtype && output.shape.length === shape.length && output.shape.every(isAlike);
}

/** The rank of a cache of keys or values: batch, heads, length and size. */
const CACHE_RANK = 4;

/** Learns which of a model's outputs are caches, which callers hand back without looking at them. */
export class CacheChoice {
  private readonly inputs: readonly TensorInfo[];
  /** The outputs that could be kept, and are not yet. */
  private others: readonly TensorInfo[];
  private readonly origins = new WeakMap<Tensor, string>();
  private readonly seenEmpty = new Set<TensorInfo>();
  /** The names of the caches. */
  readonly names: string[] = [];

  constructor({ inputs, outputs }: WorkerModel, preferred: SessionOptions["preferredOutputLocation"]) {
    this.inputs = inputs;
    this.others = outputs.filter(({ dtype }) => dtype !== "string");
    this.choose(({ name }) => !((isObject(preferred) ? preferred[name] : preferred) ?? "cpu").startsWith("cpu"));
  }

  /** Notes an output that was copied out, in case it comes back. */
  noteOutput(name: string, tensor: Tensor): void {
    this.origins.set(tensor, name);
  }

  /** Takes for a cache each output that has come back, or that looks like what an empty cache grows into. */
  noteFeeds(feeds: readonly Tensor[]): void {
    for (const [i, feed] of feeds.entries()) {
      const [origin, input] = [this.origins.get(feed), this.inputs[i]];
      if (origin !== undefined) this.choose(({ name }) => name === origin);
      if (feed.size > 0 || feed.dims.length !== CACHE_RANK || this.seenEmpty.has(input)) continue;
      this.seenEmpty.add(input);
      this.choose((output) => fits(output, input));
    }
  }

  private choose(isCache: (output: TensorInfo) => boolean): void {
    for (const output of this.others) if (isCache(output)) this.names.push(output.name);
    this.others = this.others.filter((output) => !isCache(output));
  }
}
