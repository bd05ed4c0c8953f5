import { disposer, type Held } from "@kernlet/runtime";
import {
  download,
  heldBy,
  isClaim,
  type Lease,
  residentOf,
  type Session,
  withOwnShape,
} from "@kernlet/runtime/devices";
import { byteLength, KernletError, type Tensor } from "@kernlet/tensor-types";
import type { GpuDevice } from "../device/gpu-device.ts";
import type { Lot } from "../device/pool.ts";
import type { GpuResidentTensor } from "./types.ts";

export function deviceOf(model: Lease<Session>): GpuDevice {
  return model.get().device as GpuDevice;
}

/** A member that would have to wait for the GPU. */
export function cannotWait(name: string, remedy: string): () => never {
  return () => {
    throw new KernletError(
      "Unsupported",
      `${name} cannot work on WebGPU, whose results can only be awaited: ${remedy}`,
    );
  };
}

/** Hands a buffer that nothing else uses to the caller. */
export function residentOnGpu(model: Lease<Session>, held: Held): GpuResidentTensor {
  const resident = residentOf(model, held);
  const { dispose } = resident;
  const current = (): Held => heldBy(model, resident) as Held;
  /** A cache has spare rows between its heads, so its elements are copied together when its buffer is asked for. */
  let dense: ReturnType<typeof residentOf> | undefined;
  const gpuBuffer = (): GPUBuffer => {
    const [device, own] = [deviceOf(model), current()];
    if (isClaim(own.buffer) && !dense) {
      const buffer = device.allocate(byteLength(own));
      device.write(buffer, own);
      dense = residentOf(model, { ...own, buffer });
    }
    device.gpu.commands.submit();
    return (((dense && heldBy(model, dense)) ?? own).buffer as Lot).gpu;
  };
  const read = async (): Promise<Tensor> => {
    const [device, own] = [deviceOf(model), current()];
    return device.perform(function* () {
      yield* device.fetch([own]);
      return withOwnShape(download(device, own));
    });
  };
  const disposeBoth = disposer(() => {
    dense?.dispose();
    dispose();
  });
  Object.assign(resident, { read, readSync: cannotWait("readSync", "use read") }, disposeBoth);
  return Object.defineProperty(resident, "gpuBuffer", { get: gpuBuffer }) as typeof resident & GpuResidentTensor;
}
