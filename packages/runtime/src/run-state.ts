import { copyTensor, KernletError, type Tensor } from "@kernlet/tensor-types";
import type { Run } from "./device.ts";
import type { Observer } from "./profile.ts";
import type { DeviceBuffer } from "./program.ts";

/** What lasts for one run of a model. */
export class RunState implements Run {
  readonly observer: Observer | undefined;
  private readonly maxLoopIterations: number;
  private iterations = 0;
  /** The arrays that this run made, which nothing else refers to. */
  private made: WeakSet<object> | undefined;
  /** The caches that this run has grown, to be freed when it ends. */
  readonly grown: DeviceBuffer[] = [];
  /** Whether a cache may be appended to where it lies. */
  sharesCaches = true;

  constructor(maxLoopIterations: number, observer?: Observer) {
    this.maxLoopIterations = maxLoopIterations;
    this.observer = observer;
  }

  iterate(label: string): void {
    if (++this.iterations <= this.maxLoopIterations) return;
    const problem = `a run's loops took more than maxLoopIterations, ${this.maxLoopIterations} iterations`;
    throw new KernletError("LoopLimit", `${label}: ${problem}`);
  }

  /** Takes note that a tensor's array is new. */
  adopt(tensor: Tensor): Tensor {
    this.made ??= new WeakSet();
    this.made.add(tensor.data);
    return tensor;
  }

  /** A tensor that nothing else refers to: itself if this run made it and has not handed it out yet, else a copy. */
  owned(tensor: Tensor): Tensor {
    return this.made?.delete(tensor.data) ? tensor : copyTensor(tensor);
  }
}
