import { FuncRegistry } from "@kernlet/func-registry";
import { byteLength, bytesOf, KernletError, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import type { Allocation } from "./heap.ts";
import type { KernelMemory, Resident } from "./kernel-memory.ts";
import type { KernelCall, KernelRun } from "./program.ts";

/** Kerngen's calling convention. */
type KernelFunction = (table: number, scratch: number, begin: number, end: number) => void;

/** Told how many milliseconds each kernel call or host function took. */
export type Observer = (
  step: Pick<KernelCall, "label" | "kernel" | "multiplyAdds" | "bytes">,
  milliseconds: number,
) => void;

/** A run of kernels that is ready to go: its module instantiated, and its constants in memory. */
export class LinkedKernels {
  private readonly memory: KernelMemory;
  /** The run without its constants, which can hold on to the model's file. */
  private readonly plan: Omit<KernelRun, "constants" | "code">;
  private readonly functions: readonly KernelFunction[];
  private readonly residents: readonly Resident[];
  /** Each call's parameter addresses, one list after another. */
  private readonly table: Allocation;
  private readonly tableAddresses: number[] = [];
  private arena = -1;

  constructor({ code, constants, ...plan }: KernelRun, memory: KernelMemory) {
    const module = code instanceof Uint8Array ? new WebAssembly.Module(code) : code;
    const { exports } = new WebAssembly.Instance(module, { env: { memory: memory.heap.memory } });
    const kernels = FuncRegistry.from(Object.entries(exports) as [string, KernelFunction][]);
    this.memory = memory;
    this.plan = plan;
    this.functions = plan.calls.map(({ kernel }) => kernels.get(kernel));
    memory.arena(plan.arenaBytes + plan.scratchBytes);
    [this.table] = memory.heap.allocate([4 * plan.calls.reduce((sum, { parameters }) => sum + parameters.length, 0)]);
    try {
      this.residents = memory.retain(constants);
    } catch (error) {
      memory.heap.free(this.table);
      throw error;
    }
  }

  get callCount(): number {
    return this.functions.length;
  }

  /** Reads its inputs from the registers, and puts new tensors there. */
  run(registers: Tensor[], made: WeakSet<object>, observer?: Observer): void {
    const { inputs, outputs, calls, arenaBytes, scratchBytes } = this.plan;
    const arena = this.memory.arena(arenaBytes + scratchBytes);
    if (arena !== this.arena) this.fillTable(arena);
    const { bytes } = this.memory.heap;
    for (const { register, offset } of inputs) bytes.set(bytesOf(registers[register]), arena + offset);
    for (let i = 0; i < calls.length; i++) {
      const call = calls[i];
      const start = observer ? performance.now() : 0;
      this.functions[i](this.tableAddresses[i], arena + arenaBytes, 0, call.tasks);
      observer?.(call, performance.now() - start);
      if (call.failure) {
        const [failed, detail] = new Int32Array(bytes.buffer, arena + call.failure.offset, 2);
        if (failed)
          throw new KernletError(
            call.failure.code,
            `${call.label}: ${call.failure.message.replace("{}", `${detail}`)}`,
          );
      }
    }
    for (const { register, offset, type } of outputs) {
      registers[register] = tensorFromBytes(type, bytes.slice(arena + offset, arena + offset + byteLength(type)));
      made.add(registers[register].data);
    }
  }

  release(): void {
    this.memory.release(this.residents);
    this.memory.heap.free(this.table);
  }

  private fillTable(arena: number): void {
    const words = new Uint32Array(this.memory.heap.bytes.buffer, this.table.address);
    let at = 0;
    this.plan.calls.forEach(({ parameters }, i) => {
      this.tableAddresses[i] = this.table.address + 4 * at;
      for (const { constant, offset } of parameters) {
        words[at++] = offset + (constant === undefined ? arena : this.residents[constant].allocation.address);
      }
    });
    this.arena = arena;
  }
}
