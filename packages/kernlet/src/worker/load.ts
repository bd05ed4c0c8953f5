import type { FileFormat } from "@kernlet/graph/files";
import { untilAborted } from "../abort.ts";
import { type ModelSource, owned, type ReadSource } from "../files/source.ts";
import { likelyFormat, supplyOf } from "../files/supply.ts";
import { checkOptions, type WorkerLoadOptions } from "../options.ts";
import { Connection, type StartWorker, type Workers } from "./connection.ts";
import { unsendable } from "./lease.ts";
import { proxyOf } from "./proxy.ts";
import type { WorkerModel } from "./types.ts";

/** Loads a model in a worker. The calling thread reads the files, so a source means the same as without one. */
export async function loadInWorker(
  workers: Workers,
  read: ReadSource,
  source: ModelSource,
  options: WorkerLoadOptions,
): Promise<WorkerModel> {
  const { threads, memoryLimit, maxLoopIterations, seed, shapes, types, signal } = options;
  const { device = "wasm", float16, native } = options;
  checkOptions(options);
  for (const name of ["customOps", "gpuDevice"] as const) if (options[name]) throw unsendable(name);
  const workerFor = (format?: FileFormat): StartWorker | undefined => workers(format, device !== "wasm");
  // The worker starts while the file is on its way, if it is known which.
  const early = workerFor(likelyFormat(source));
  let connection = early && new Connection(early);
  try {
    const supply = await supplyOf(read, source, options);
    const { format } = supply;
    if (!connection || workerFor(format) !== early) {
      connection?.close();
      connection = new Connection(workerFor(format) as StartWorker);
    }
    const file = owned(supply.file);
    const plain = { threads, memoryLimit, maxLoopIterations, seed, shapes, types, device, float16, native };
    let answer = await untilAborted(connection.ask({ kind: "load", format, file, options: plain }, [file]), signal);
    while ("wanted" in answer) {
      const external = new Map(
        [...(await supply.external(answer.wanted))].map(([at, content]) => [at, owned(content)]),
      );
      answer = await untilAborted(connection.ask({ kind: "supply", external }, [...external.values()]), signal);
    }
    return proxyOf(connection, answer);
  } catch (error) {
    connection?.close();
    throw error;
  }
}
