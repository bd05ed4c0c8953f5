import { KernletError } from "@kernlet/tensor-types";
import { untilAborted } from "../abort.ts";
import { type ModelSource, owned, type ReadSource } from "../files/source.ts";
import { likelyFormat, supplyOf } from "../files/supply.ts";
import { checkOptions, type WorkerLoadOptions } from "../options.ts";
import { Connection, type Workers } from "./connection.ts";
import { proxyOf } from "./proxy.ts";
import type { WorkerModel } from "./types.ts";

/** Loads a model in a worker. The calling thread reads the files, so a source means the same as without one. */
export async function loadInWorker(
  workers: Workers,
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
  // The worker starts while the file is on its way, if it is known which.
  const early = workers[likelyFormat(source) ?? "unknown"];
  let connection = early && new Connection(early);
  try {
    const supply = await supplyOf(read, source, options);
    const { format } = supply;
    if (!connection || workers[format] !== early) {
      connection?.close();
      connection = new Connection(workers[format]);
    }
    const [file, plain] = [owned(supply.file), { threads, memoryLimit, maxLoopIterations, seed, shapes, types }];
    const answer = await untilAborted(connection.ask({ kind: "load", format, file, options: plain }, [file]), signal);
    if (!("wanted" in answer)) return proxyOf(connection, answer);
    const external = new Map([...(await supply.external(answer.wanted))].map(([at, content]) => [at, owned(content)]));
    const loading = connection.ask({ kind: "supply", external }, [...external.values()]);
    return proxyOf(connection, await untilAborted(loading, signal));
  } catch (error) {
    connection?.close();
    throw error;
  }
}
