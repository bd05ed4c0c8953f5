import type { Content, Entry, Held } from "@kernlet/runtime";
import {
  clearOf,
  type Destination,
  deliver,
  isHeld,
  NoRoom,
  type RunState,
  type Session,
  type State,
  type Task,
} from "@kernlet/runtime/devices";
import { byteLength, copyTensor, quote, type Tensor, typeOf } from "@kernlet/tensor-types";
import type { GpuDevice } from "../device/gpu-device.ts";
import type { Lot } from "../device/pool.ts";
import { regionIn } from "./buffers.ts";
import type { GpuTensor } from "./types.ts";

/** A smaller input is copied in JavaScript, where the host may need it for a shape. */
const LEAST_UPLOADED_BYTES = 2 ** 16;

/** Where each of an entry's outputs goes: to a caller's buffer if it has one, and else to its destination. */
export interface Places {
  readonly destinations: readonly Destination[];
  readonly buffers: readonly (GPUBuffer | undefined)[];
}

/**
 * Takes a run's arguments out of the caller's arrays, which may change while the run waits.
 * @param lots Collects the buffers that hold some of them.
 */
export function admit({ gpu }: GpuDevice, args: readonly (Tensor | Held)[], lots: Lot[]): Content[] {
  return args.map((arg) => {
    if (isHeld(arg)) return arg;
    const bytes = arg.dtype === "string" ? 0 : byteLength(arg);
    if (bytes < LEAST_UPLOADED_BYTES || bytes > gpu.pool.largest) return copyTensor(arg);
    try {
      const buffer = gpu.pool.take(bytes, { isBrief: true });
      lots.push(buffer);
      gpu.write(buffer, arg);
      return { ...typeOf(arg), buffer };
    } catch (error) {
      // The run can still make room.
      if (error instanceof NoRoom) return copyTensor(arg);
      throw error;
    }
  });
}

/** One run, in one submit if it is kernels alone. If anything fails, the state stays as it was. */
export function* runOnce(
  session: Session,
  state: State,
  { callee, outputs }: Entry,
  args: readonly Content[],
  { destinations, buffers }: Places,
  run: RunState,
): Task<(Tensor | Held | GpuTensor)[]> {
  const device = session.device as GpuDevice;
  const { gpu } = device;
  const before = state.values();
  const given = yield* session.functions[callee](args.concat(before), run);
  const results = given.map((result) => clearOf(destinations, result, run));
  const next = results.splice(results.length - before.length);

  const written = outputs.map(({ name, position }, i): GpuTensor | undefined => {
    const [gpuBuffer, result] = [buffers[i], results[position] as Tensor | Held];
    if (!gpuBuffer) return undefined;
    gpu.write(regionIn(gpuBuffer, result, "COPY_DST", `the buffer in out for ${quote(name)}`), result);
    return { ...typeOf(result), shape: [...result.shape], gpuBuffer };
  });
  const wanted = outputs.flatMap(({ position }, i) => (destinations[i] === "device" ? [] : [results[position]]));
  yield* device.fetch([...wanted, ...next.filter((_, i) => session.state[i].isTable)]);
  const hasSubmitted = !gpu.commands.hasDispatches;

  const commit = state.stage(next, run);
  const [ports, places] = [outputs, destinations].map((list) =>
    outputs.flatMap((_, i) => (written[i] ? [] : [list[i]])),
  );
  const delivered = deliver(device, ports as Entry["outputs"], results, places as Destination[], run);
  try {
    // The copies that keep outputs and state may wait for the next submit, but not the kernels, nor the caller's buffers.
    if (!hasSubmitted || written.some(Boolean)) gpu.commands.submit();
    yield* gpu.settle();
  } catch (error) {
    for (const output of delivered) if (isHeld(output)) device.free(output.buffer);
    throw error;
  }
  commit();
  return written.map((own) => own ?? (delivered.shift() as Tensor | Held));
}
