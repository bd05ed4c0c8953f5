import type { Task } from "@kernlet/runtime/devices";
import { COPY_SRC, QUERY_RESOLVE } from "./flags.ts";
import type { Gpu } from "./gpu.ts";

/** Runs one dispatch by itself, and gives its milliseconds: by the GPU's own clock if it has one, else with the wait. */
export function* timed(gpu: Gpu, dispatch: () => void): Task<number> {
  const { device, commands, pool } = gpu;
  if (!device.features.has("timestamp-query")) {
    commands.submit();
    yield device.queue.onSubmittedWorkDone();
    const start = performance.now();
    dispatch();
    commands.submit();
    yield device.queue.onSubmittedWorkDone();
    return performance.now() - start;
  }
  const stamps = pool.take(16, { usage: QUERY_RESOLVE | COPY_SRC });
  const querySet = device.createQuerySet({ type: "timestamp", count: 2 });
  try {
    commands.beginPass({ timestampWrites: { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 } });
    dispatch();
    commands.open().resolveQuerySet(querySet, 0, 2, stamps.gpu, 0);
    yield* gpu.fetch(new Map([[stamps, 16]]));
    const [start, end] = new BigInt64Array(gpu.readback.bytesOf(stamps).slice().buffer);
    return Math.max(0, Number(end - start)) / 1e6;
  } finally {
    commands.submit();
    querySet.destroy();
    pool.giveBack(stamps);
  }
}
