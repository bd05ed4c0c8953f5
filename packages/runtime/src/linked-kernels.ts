import { FuncRegistry } from "@kernlet/func-registry";
import { byteLength, bytesOf, KernletError, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import type { Allocation } from "./heap.ts";
import type { KernelMemory, Resident } from "./kernel-memory.ts";
import type { KernelCall, KernelRun } from "./program.ts";
import type { SharedCall, ThreadPool } from "./threads/pool.ts";
import type { KernelFunction } from "./threads/protocol.ts";

/** A kernel with less work in a run is not worth optimising before the first result. */
const HEAVY_MULTIPLY_ADDS = 500_000;
/** V8 finds a function hot after 13 MB of its baseline code, and a heavy kernel has more than a kilobyte. */
const IDLE_TASKS = 12_000;
/** A call never changes to optimised code midway, so the first run makes many short ones. */
const FIRST_RUN_MULTIPLY_ADDS = 1_000_000;

/** How many of a call's tasks the first run does at a time: at least one. */
function firstRunStep({ tasks, multiplyAdds }: KernelCall): number {
  return Math.ceil((tasks * FIRST_RUN_MULTIPLY_ADDS) / multiplyAdds) || 1;
}

/** Told how many milliseconds each kernel call or host function took. */
export type Observer = (
  step: Pick<KernelCall, "label" | "kernel" | "multiplyAdds" | "bytes">,
  milliseconds: number,
) => void;

/** A run of kernels that is ready to go: its module instantiated, and its constants in memory. */
export class LinkedKernels {
  private readonly memory: KernelMemory;
  private readonly pool: ThreadPool | undefined;
  private readonly poolId: number;
  /** The run without its constants, which can hold on to the model's file. */
  private readonly plan: Omit<KernelRun, "constants" | "code">;
  private readonly functions: readonly KernelFunction[];
  private readonly calls: readonly SharedCall[];
  private readonly residents: readonly Resident[];
  /** Each call's parameter addresses, one list after another. */
  private readonly table: Allocation;
  private readonly arenaBytes: number;
  private arena = -1;
  private hasRun = false;

  constructor({ code, constants, ...plan }: KernelRun, memory: KernelMemory, pool?: ThreadPool) {
    const module = code instanceof Uint8Array ? new WebAssembly.Module(code) : code;
    const exports = memory.heap.link(module);
    const kernels = FuncRegistry.from(Object.entries(exports) as [string, KernelFunction][]);
    this.memory = memory;
    this.pool = pool;
    this.plan = plan;
    this.functions = Object.values(exports) as KernelFunction[];
    this.arenaBytes = plan.arenaBytes + plan.scratchBytes * (pool?.threads ?? 1);
    memory.arena(this.arenaBytes);
    [this.table] = memory.heap.allocate([4 * plan.calls.reduce((sum, { parameters }) => sum + parameters.length, 0)]);
    let next = this.table.address;
    this.calls = plan.calls.map(({ kernel, tasks, parameters, multiplyAdds, bytes }) => {
      const table = next;
      next += 4 * parameters.length;
      return { kernel: kernels.lookup(kernel), table, tasks, cycles: multiplyAdds / 6 + bytes / 8 };
    });
    try {
      this.residents = memory.retain(constants, () => this.warmUp());
    } catch (error) {
      memory.heap.free(this.table);
      throw error;
    }
    this.poolId = pool?.add(module, memory.heap.memory, this.functions) ?? 0;
  }

  get callCount(): number {
    return this.calls.length;
  }

  /** Reads its inputs from the registers, and puts new tensors there. */
  run(registers: Tensor[], made: WeakSet<object>, observer?: Observer): void {
    const { plan, calls, poolId } = this;
    const pool = this.pool?.isReady(poolId) ? this.pool : undefined;
    const arena = this.memory.arena(this.arenaBytes);
    const scratch = arena + plan.arenaBytes;
    if (arena !== this.arena) this.fillTable(arena);
    const { bytes } = this.memory.heap;
    for (const { register, offset } of plan.inputs) bytes.set(bytesOf(registers[register]), arena + offset);
    for (let i = 0; i < calls.length; i++) {
      const call = calls[i];
      const start = observer ? performance.now() : 0;
      if (!pool?.run(poolId, call, scratch, plan.scratchBytes)) {
        const step = this.hasRun ? call.tasks : firstRunStep(plan.calls[i]);
        for (let begin = 0; begin < call.tasks; begin += step) {
          this.functions[call.kernel](call.table, scratch, begin, Math.min(begin + step, call.tasks));
        }
      }
      observer?.(plan.calls[i], performance.now() - start);
      const { failure, label } = plan.calls[i];
      if (!failure) continue;
      const [failed, detail] = new Int32Array(bytes.buffer, arena + failure.offset, 2);
      if (failed) throw new KernletError(failure.code, `${label}: ${failure.message.replace("{}", `${detail}`)}`);
    }
    this.hasRun = true;
    for (const { register, offset, type } of plan.outputs) {
      registers[register] = tensorFromBytes(type, bytes.slice(arena + offset, arena + offset + byteLength(type)));
      made.add(registers[register].data);
    }
  }

  release(): void {
    this.pool?.remove(this.poolId);
    this.memory.release(this.residents);
    this.memory.heap.free(this.table);
  }

  /** Idle tasks make the engine optimise the heavy kernels in the background, while the weights are being packed. */
  private warmUp(): void {
    const work = new Map<number, number>();
    for (const [i, { kernel }] of this.calls.entries())
      work.set(kernel, (work.get(kernel) ?? 0) + this.plan.calls[i].multiplyAdds);
    for (const [kernel, multiplyAdds] of work) {
      if (multiplyAdds >= HEAVY_MULTIPLY_ADDS) this.functions[kernel](this.table.address, 0, -IDLE_TASKS, 0);
    }
  }

  private fillTable(arena: number): void {
    const { residents } = this;
    const addresses = this.plan.calls
      .flatMap(({ parameters }) => parameters)
      .map(
        ({ constant, offset }) => offset + (constant === undefined ? arena : residents[constant].allocation.address),
      );
    new Uint32Array(this.memory.heap.bytes.buffer, this.table.address).set(addresses);
    this.arena = arena;
  }
}
