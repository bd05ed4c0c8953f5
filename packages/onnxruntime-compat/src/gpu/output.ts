import type { GpuResidentTensor } from "kernlet";
import { byteSize, viewOf } from "../tensor/arrays.ts";
import type { Tensor } from "../tensor/public.ts";
import { HostTensor } from "../tensor/tensor.ts";
import { download, duplicate } from "./buffers.ts";

/** The data of an output that was left on the GPU. It does not refer to its tensor, so that can be collected. */
export class GpuOutput {
  readonly device: GPUDevice;
  /** Until it is moved out or disposed of. */
  resident: GpuResidentTensor | undefined;
  private own: GPUBuffer | undefined;
  private readonly bytes: number;
  private readonly onLeave: (output: GpuOutput) => void;

  constructor(device: GPUDevice, resident: GpuResidentTensor, onLeave: (output: GpuOutput) => void) {
    this.device = device;
    this.resident = resident;
    this.bytes = byteSize(resident);
    this.onLeave = onLeave;
  }

  /** Moves the data out of the model's memory, into a buffer that a caller may write to, and keep after the model. */
  moveOut(): GPUBuffer {
    this.own ??= duplicate(this.device, this.buffer(), this.bytes);
    this.leave();
    return this.own;
  }

  download(): Promise<ArrayBuffer> {
    return download(this.device, this.buffer(), this.bytes);
  }

  dispose(): void {
    this.own?.destroy();
    this.leave();
  }

  private buffer(): GPUBuffer {
    return this.own ?? (this.resident as GpuResidentTensor).gpuBuffer;
  }

  private leave(): void {
    if (!this.resident) return;
    this.resident.dispose();
    this.resident = undefined;
    this.onLeave(this);
  }
}

/** The tensor that owns an output. */
export function tensorOver(output: GpuOutput, type: Tensor.Type, dims: readonly number[]): Tensor {
  return new HostTensor({
    location: "gpu-buffer",
    type,
    dims,
    get gpuBuffer(): GPUBuffer {
      return output.moveOut();
    },
    download: async () => viewOf(type, await output.download()),
    dispose: () => output.dispose(),
  });
}
