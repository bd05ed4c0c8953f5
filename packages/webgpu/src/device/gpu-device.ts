import type { Content, DeviceBuffer, Held, KernelRun } from "@kernlet/runtime";
import {
  type Block,
  type Claim,
  type Device,
  isHeld,
  type LinkedRun,
  released,
  type Task,
  WasmDevice,
} from "@kernlet/runtime/devices";
import { byteLength, bytesOf, type Tensor, type TypedArray } from "@kernlet/tensor-types";
import { linkOnCpu } from "./cpu-part.ts";
import type { Gpu } from "./gpu.ts";
import { LinkedDispatches } from "./linked-dispatches.ts";
import type { Lot, Region } from "./pool.ts";
import { Turns } from "./turns.ts";

/** A GPU as the runtime sees it, with a WebAssembly memory beside it if some steps must run on the CPU. */
export class GpuDevice implements Device {
  readonly threads = 1;
  readonly gpu: Gpu;
  private readonly turns = new Turns();
  private cpu: WasmDevice | undefined;

  constructor(gpu: Gpu) {
    this.gpu = gpu;
  }

  get memoryBytes(): number {
    return this.gpu.pool.bytes + (this.cpu?.memoryBytes ?? 0);
  }

  get memoryLimit(): number {
    return this.gpu.pool.limit;
  }

  /** Carries out a task once those that were called before are done. Whatever it leaves unread is forgotten. */
  perform<Result>(start: () => Task<Result>): Promise<Result> {
    const { faults, ledgers, readback, pool } = this.gpu;
    return this.turns.take(function* () {
      try {
        faults.checkAlive();
        return yield* start();
      } finally {
        ledgers.clear();
        readback.release();
        pool.trim();
      }
    });
  }

  /** Makes a change once the tasks that were called before are done. */
  inTurn(change: () => void): void {
    this.turns.afterOthers(change);
  }

  link(run: KernelRun): LinkedRun {
    if ("device" in run.code) return new LinkedDispatches(run, this.gpu);
    this.cpu ??= new WasmDevice(this.memoryLimit);
    return linkOnCpu(run, this.cpu, this);
  }

  allocate(bytes: number): Lot {
    return this.gpu.pool.take(bytes);
  }

  moveRows(past: Tensor | Held, old: Claim | undefined, block: Block): void {
    const { gpu } = this;
    const [rows, pitch] = [past.shape[2], block.room * block.rowBytes];
    if (old) gpu.copyRows(old, block.allocation as Region, pitch);
    else if (byteLength(past) > 0) {
      const allocation = gpu.pool.take(byteLength(past), { isBrief: true });
      gpu.write(allocation, past);
      gpu.copyRows(
        { block: { ...block, allocation, room: rows }, rows, size: allocation.size },
        block.allocation as Region,
        pitch,
      );
      // Writing to it again in this run would take a submit in between.
      this.turns.after(() => gpu.pool.giveBack(allocation));
    }
  }

  /** A run that has been called may yet read what its caller has disposed of since. */
  free(buffer: DeviceBuffer): void {
    this.inTurn(() => {
      const lot = released(buffer);
      if (lot) this.gpu.pool.giveBack(lot as Lot);
    });
  }

  /** A buffer of a GPU keeps its size. */
  shrink(): void {}

  write(buffer: DeviceBuffer, source: Tensor | Held): void {
    this.gpu.write(buffer as Region, source);
  }

  fetch(contents: readonly Content[]): Task {
    const held = contents.filter(isHeld).filter((content) => byteLength(content) > 0);
    return this.gpu.fetch(new Map(held.map((content) => [content.buffer, byteLength(content)])));
  }

  read({ buffer }: Held, target: TypedArray): void {
    if (target.length > 0) bytesOf({ data: target } as Tensor).set(this.gpu.readback.bytesOf(buffer));
  }

  rest(): void {
    this.gpu.readback.release();
    for (const arena of this.gpu.arenas) arena.drop();
    this.gpu.pool.trim(0);
    this.cpu?.rest();
  }

  dispose(): void {
    this.gpu.faults.isDisposed = true;
    this.gpu.pool.dispose();
  }
}
