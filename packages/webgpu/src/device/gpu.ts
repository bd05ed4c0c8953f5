import type { DeviceBuffer, Held } from "@kernlet/runtime";
import { type Claim, isClaim, isHeld, type Task } from "@kernlet/runtime/devices";
import { byteLength, bytesOf, type Tensor } from "@kernlet/tensor-types";
import { Arena } from "./arena.ts";
import { Commands, type Spot } from "./commands.ts";
import { Constants } from "./constants.ts";
import { Faults } from "./faults.ts";
import type { Ledger } from "./ledger.ts";
import { Pipelines } from "./pipelines.ts";
import { Pool, type Region } from "./pool.ts";
import { Readback } from "./readback.ts";

function shifted({ gpu, offset }: Spot, bytes: number): Spot {
  return { gpu, offset: offset + bytes };
}

/** One model's use of a WebGPU device: what all its runs of kernels share. */
export class Gpu {
  readonly device: GPUDevice;
  readonly faults: Faults;
  readonly commands: Commands;
  readonly pool: Pool;
  readonly pipelines: Pipelines;
  readonly constants: Constants;
  readonly readback: Readback;
  /** Inputs have slots of their own, so that writing them need not wait for the copying of the last run's results. */
  readonly arenas: readonly [inputs: Arena, others: Arena];
  /** Those of the kernels that have been dispatched since the last fetch. */
  readonly ledgers = new Set<Ledger>();

  constructor(device: GPUDevice, memoryLimit: number, bindingBytes: number) {
    this.device = device;
    this.faults = new Faults(device);
    this.commands = new Commands(device, this.faults);
    this.pool = new Pool(device, this.faults, this.commands, memoryLimit, bindingBytes);
    this.pipelines = new Pipelines(device);
    this.constants = new Constants(this.pool, this.commands);
    this.readback = new Readback(this.pool);
    this.arenas = [new Arena(this.pool), new Arena(this.pool)];
  }

  /** Copies a tensor's elements, in order. */
  write(to: Spot, source: Tensor | Held): void {
    if (isHeld(source)) this.copy(source.buffer, to, byteLength(source));
    else this.commands.upload(to, bytesOf(source));
  }

  /** Copies the rows of each of a claim's heads, to places `pitch` apart. */
  copyRows({ block, rows }: Claim, to: Spot, pitch: number): void {
    const { allocation, heads, room, rowBytes } = block;
    for (let head = 0; head < heads; head++) {
      this.commands.copy(
        shifted(allocation as Region, head * room * rowBytes),
        shifted(to, head * pitch),
        rows * rowBytes,
      );
    }
  }

  /** Readies so many bytes of each buffer in `readback`, and raises the faults of all that was recorded before. */
  *fetch(wanted: Map<DeviceBuffer, number>): Task {
    const { readback } = this;
    const ledgers = [...this.ledgers];
    this.ledgers.clear();
    for (const { lot } of ledgers) wanted.set(lot, lot.size);
    readback.stage(wanted, (buffer, to, bytes) => this.copy(buffer, to, bytes));
    if (wanted.size === 0) return;
    this.commands.submit();
    yield* this.settle(readback.map());
    for (const ledger of ledgers) ledger.check(readback.bytesOf(ledger.lot));
  }

  /** Waits for some work, and for WebGPU's word on all that it has been asked so far. */
  *settle(work: readonly Promise<unknown>[] = []): Task {
    if (work.length > 0 || this.faults.hasReports) yield this.faults.settled(() => this.pool.checkWhole(), work);
    // The model may have been disposed of in between.
    this.faults.checkAlive();
  }

  private copy(buffer: DeviceBuffer, to: Spot, bytes: number): void {
    if (isClaim(buffer)) this.copyRows(buffer, to, buffer.rows * buffer.block.rowBytes);
    else this.commands.copy(buffer as Region, to, bytes);
  }
}
