import { KernletError } from "@kernlet/tensor-types";
import { untilAborted } from "../abort.ts";
import { checkOptions, type WorkerLoadOptions } from "../options.ts";
import { borrowedBytes, type ModelSource, type ReadSource, reportWhole } from "../source.ts";
import { Connection, type StartWorker } from "./connection.ts";
import { proxyOf } from "./proxy.ts";
import type { WorkerModel } from "./types.ts";

/** Loads a model in a worker. The calling thread reads the file meanwhile, so a source means the same as without one. */
export async function loadInWorker(
  start: StartWorker,
  read: ReadSource,
  source: ModelSource,
  options: WorkerLoadOptions,
): Promise<WorkerModel> {
  const { threads, memoryLimit, maxLoopIterations, seed, shapes, types, customOps, signal } = options;
  checkOptions(options);
  if (customOps) {
    throw new KernletError(
      "InvalidArgument",
      "customOps cannot be sent to a worker: leave the worker option out, and call loadModel in a worker of your own",
    );
  }
  const connection = new Connection(start);
  try {
    const borrowed = borrowedBytes(source);
    const file = borrowed ? reportWhole(borrowed.slice(), options) : await read(source, options);
    const plain = { threads, memoryLimit, maxLoopIterations, seed, shapes, types };
    const loading = connection.ask({ kind: "load", file, options: plain }, [file]);
    return proxyOf(connection, await untilAborted(loading, signal));
  } catch (error) {
    connection.close();
    throw error;
  }
}
