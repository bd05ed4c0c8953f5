import type { DeviceBuffer } from "@kernlet/runtime";
import { WasmDevice } from "@kernlet/runtime/devices";
import { KernletError } from "@kernlet/tensor-types";
import { type NativeProcessor, Unbuilt } from "./processor.ts";

/** A run that waits for the compiler, or whatever was called after one. */
interface Turn {
  act(): void;
  fail?(error: unknown): void;
}

/** The same heap as WebAssembly's, with native kernels. Runs that wait for the compiler keep their order. */
export class NativeDevice extends WasmDevice {
  private readonly native: NativeProcessor;
  private readonly disposal = new AbortController();
  private readonly line: Turn[] = [];
  private isInTurn = false;
  private isBuilding = false;

  constructor(memoryLimit: number, native: NativeProcessor) {
    super(memoryLimit, native);
    this.native = native;
  }

  /** Whether any run is waiting. */
  get isBehind(): boolean {
    return this.line.length > 0;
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
    return new Promise((resolve, fail) => {
      this.line.push({ act: () => resolve(work()), fail });
      if (!this.isBuilding) void this.buildForLine();
    });
  }

  /** Makes a change once the runs that were called before are done. */
  inTurn(change: () => void): void {
    if (this.isBehind && !this.isInTurn) this.line.push({ act: change });
    else change();
  }

  /** Does all that waits. Unless it is called within {@link withoutBlocking}, the thread waits for the compiler. */
  catchUp(): void {
    if (this.isInTurn) return;
    this.isInTurn = true;
    try {
      for (const { line } = this; line.length > 0; line.shift()) {
        try {
          line[0].act();
        } catch (error) {
          if (error instanceof Unbuilt) throw error;
          line[0].fail?.(error);
        }
      }
    } finally {
      this.isInTurn = false;
    }
  }

  /** A run that waits may yet read what its caller has disposed of since. */
  override free(buffer: DeviceBuffer): void {
    if (this.isBehind) this.inTurn(() => super.free(buffer));
    else super.free(buffer);
  }

  override dispose(): void {
    this.disposal.abort(new KernletError("Disposed", "the model has been disposed"));
    super.dispose();
  }

  private async buildForLine(): Promise<void> {
    const { line } = this;
    this.isBuilding = true;
    while (this.isBehind) {
      const [first] = line;
      // Meanwhile, a run that could block may have done it.
      await this.native
        .buildAll(this.disposal.signal)
        .catch((error) => line[0] === first && line.shift()?.fail?.(error));
      this.withoutBlocking(() => this.catchUp());
    }
    this.isBuilding = false;
  }
}
