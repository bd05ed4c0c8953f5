import { KernletError } from "@kernlet/tensor-types";

/** Why each device was lost, once it has been. Models share these, so that no promise holds on to one. */
const losses = new WeakMap<GPUDevice, { info?: GPUDeviceLostInfo }>();

function lossOf(device: GPUDevice): { info?: GPUDeviceLostInfo } {
  const known = losses.get(device);
  if (known) return known;
  const loss: { info?: GPUDeviceLostInfo } = {};
  losses.set(device, loss);
  device.lost.then((info) => Object.assign(loss, { info }));
  return loss;
}

export function isLost(device: GPUDevice): boolean {
  return lossOf(device).info !== undefined;
}

function lostError(why: string, cause?: unknown): KernletError {
  return new KernletError("DeviceLost", `the GPU device was lost (${why}): load the model again`, { cause });
}

/** WebGPU reports errors later, and goes on with zeros. This collects the reports, so that no result passes them by. */
export class Faults {
  private readonly device: GPUDevice;
  private readonly loss: { info?: GPUDeviceLostInfo };
  private reports: Promise<unknown>[] = [];
  private refusal: string | undefined;
  isDisposed = false;

  constructor(device: GPUDevice) {
    this.device = device;
    this.loss = lossOf(device);
  }

  /** @throws `Disposed` or `DeviceLost` */
  checkAlive(): void {
    const { info } = this.loss;
    if (this.isDisposed) throw new KernletError("Disposed", "the model has been disposed");
    if (info) throw lostError(info.message.trim() || info.reason);
  }

  /** Makes some calls, and tells `onError` later if they have caused an error of one kind. */
  watch<Result>(filter: GPUErrorFilter, calls: () => Result, onError: (error: GPUError) => void): Result {
    this.device.pushErrorScope(filter);
    try {
      return calls();
    } finally {
      // It rejects only where the device is gone, which `settled` reports.
      this.reports.push(
        this.device.popErrorScope().then(
          (error) => error && onError(error),
          () => {},
        ),
      );
    }
  }

  /** Makes calls that WebGPU should accept. */
  validating<Result>(calls: () => Result): Result {
    return this.watch("validation", calls, ({ message }) => {
      this.refusal ??= message;
    });
  }

  get hasReports(): boolean {
    return this.reports.length > 0;
  }

  /**
   * Waits for the reports so far, and for some more work.
   * @param explain Throws a better error than the first that was reported, if it knows one.
   */
  async settled(explain: () => void, work: readonly Promise<unknown>[] = []): Promise<void> {
    const outcomes = await Promise.allSettled([...work, ...this.reports.splice(0)]);
    const { refusal } = this;
    this.refusal = undefined;
    this.checkAlive();
    explain();
    if (refusal) throw new KernletError("DeviceFailed", `WebGPU refused the model's commands: ${refusal}`);
    const failed = outcomes.find((outcome) => outcome.status === "rejected");
    if (failed)
      throw failed.reason instanceof KernletError ? failed.reason : lostError(String(failed.reason), failed.reason);
  }
}
