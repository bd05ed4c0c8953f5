import type { DeviceBuffer } from "@kernlet/runtime";
import { Turns, WasmDevice } from "@kernlet/runtime/devices";
import { KernletError } from "@kernlet/tensor-types";
import { type NativeProcessor, Unbuilt } from "./processor.ts";

/** The same heap as WebAssembly's, with native kernels. Runs that wait for the compiler keep their order. */
export class NativeDevice extends WasmDevice {
  private readonly native: NativeProcessor;
  private readonly turns = new Turns();
  private readonly disposal = new AbortController();
  /** How many runs are waiting. */
  waiting = 0;

  constructor(memoryLimit: number, native: NativeProcessor) {
    super(memoryLimit, native);
    this.native = native;
  }

  /** Does some work, unless it needs code that has not been built. */
  withoutBlocking<Result>(work: () => Result): Result | undefined {
    const { native } = this;
    const { mayBlock } = native;
    native.mayBlock = false;
    try {
      return work();
    } catch (error) {
      if (error instanceof Unbuilt) return undefined;
      throw error;
    } finally {
      native.mayBlock = mayBlock;
    }
  }

  /** Does some work after the runs that wait, once its code has been built. */
  whenBuilt<Result>(work: () => Result): Promise<Result> {
    const device = this;
    this.waiting++;
    return this.turns.take(function* () {
      try {
        for (;;) {
          const result = device.withoutBlocking(work);
          if (result) return result;
          yield device.native.buildAll(device.disposal.signal);
        }
      } finally {
        device.waiting--;
      }
    });
  }

  /** Makes a change once the runs that were called before are done. */
  inTurn(change: () => void): void {
    this.turns.afterOthers(change);
  }

  /** A run that waits may yet read what its caller has disposed of since. */
  override free(buffer: DeviceBuffer): void {
    if (this.waiting > 0) this.inTurn(() => super.free(buffer));
    else super.free(buffer);
  }

  override dispose(): void {
    this.disposal.abort(new KernletError("Disposed", "the model has been disposed"));
    super.dispose();
  }
}
