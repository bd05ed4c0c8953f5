import type { Tensor } from "../tensor/public.ts";
import type { Fetches } from "./arguments.ts";

export type Results = Record<string, Tensor>;

/** Runs a model on ONNX Runtime's tensors, in the way of its device. */
export interface Runner {
  /** Whether a feed that is not on the CPU needs no download. */
  readsInPlace(feed: Tensor): boolean;
  /** Gives every output. One whose fetch lies in a `GPUBuffer` may have been written there. */
  run(feeds: readonly Tensor[], fetches: Fetches | undefined): Promise<Results>;
  /** Frees the model, once no run is under way. The outputs outlive it. */
  release(): Promise<void>;
}
