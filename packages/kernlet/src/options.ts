import type { CustomOperator } from "@kernlet/compiler";
import type { RuntimeOptions } from "@kernlet/runtime";
import { checkLimit } from "@kernlet/runtime/caller";
import { KernletError, type Shape } from "@kernlet/tensor-types";
import type { DeviceOptions } from "./devices/device.ts";
import type { ReadOptions } from "./files/source.ts";
import type { Model } from "./model.ts";
import type { ModelTypes } from "./stated-types.ts";

/** The options that are plain data, and so can be sent to a worker. */
export interface PlainOptions<Types extends ModelTypes = ModelTypes> extends RuntimeOptions {
  /** The most threads to run on. 1 by default. With more, `dispose` ends the workers without waiting for collection. */
  readonly threads?: number;
  /** Replaces the declared shapes of inputs, by name. A size of -1 is open. */
  readonly shapes?: Readonly<Record<string, Shape>>;
  /** A whole number that makes the samples of random operators repeatable. It overrides any seeds in the file. */
  readonly seed?: number;
  /** The data types of the inputs and outputs. They are checked at load, and TypeScript then knows them. */
  readonly types?: Types;
}

/** The options of `loadModel`. */
export interface LoadOptions<Types extends ModelTypes = ModelTypes>
  extends PlainOptions<Types>,
    ReadOptions,
    Pick<DeviceOptions, "native"> {
  /** Operators that Kernlet lacks, by the names that the model gives them. */
  readonly customOps?: Readonly<Record<string, CustomOperator>>;
  readonly worker?: false;
  /** Where to run the model, or a list of which the first that is available is taken. For WebGPU, see {@link DeviceLoadOptions}. */
  readonly device?: Model["device"] | readonly Model["device"][];
}

/** The options of `loadModel` for any device. */
export interface DeviceLoadOptions<Types extends ModelTypes = ModelTypes>
  extends Omit<LoadOptions<Types>, "device">,
    DeviceOptions {}

/** The options of `loadModel` for a model in a worker. */
export interface WorkerLoadOptions<Types extends ModelTypes = ModelTypes>
  extends PlainOptions<Types>,
    ReadOptions,
    DeviceOptions {
  /** Compiles and runs the model in a worker, which leaves the calling thread free. */
  readonly worker: boolean;
  /** Functions cannot be sent to a worker. */
  readonly customOps?: undefined;
  /** A device cannot be sent to a worker, which requests its own. */
  readonly gpuDevice?: undefined;
}

/** Refuses bad options, and a signal that has been aborted already, before any work starts. */
export function checkOptions({
  threads,
  memoryLimit,
  maxLoopIterations,
  signal,
  onProgress,
  externalData,
}: PlainOptions & ReadOptions): void {
  if (threads !== undefined) checkLimit("threads", threads, 1);
  if (memoryLimit !== undefined) checkLimit("memoryLimit", memoryLimit);
  if (maxLoopIterations !== undefined) checkLimit("maxLoopIterations", maxLoopIterations);
  if (onProgress && typeof onProgress !== "function") {
    throw new KernletError("InvalidArgument", "onProgress must be a function");
  }
  if (signal && typeof signal.throwIfAborted !== "function") {
    throw new KernletError("InvalidArgument", "signal must be an AbortSignal");
  }
  if (externalData && (typeof externalData !== "object" || Symbol.iterator in externalData)) {
    throw new KernletError("InvalidArgument", "externalData must be an object with sources by their locations");
  }
  signal?.throwIfAborted();
}
