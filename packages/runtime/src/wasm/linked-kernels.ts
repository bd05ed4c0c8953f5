import { byteLength, type Tensor } from "@kernlet/tensor-types";
import { isClaim } from "../caches.ts";
import { isHeld, type LinkedRun, type Run } from "../device.ts";
import { failureOf } from "../failure.ts";
import type { Observed } from "../profile.ts";
import type { Content, Flow, Held, KernelCall, KernelRun, Place } from "../program.ts";
import { type SizeValues, sizeOf, typeAt } from "../sizes.ts";
import { ArenaLayout } from "./arena-layout.ts";
import { writeAt } from "./claims.ts";
import type { Allocation } from "./heap.ts";
import type { KernelMemory, Resident } from "./kernel-memory.ts";
import type { LoadedKernels, Processor } from "./processor.ts";

/** A call, with its sizes as they are in the run at hand. */
interface LinkedCall extends Observed {
  readonly plan: KernelCall;
  /** The position of its kernel among the module's exports. */
  readonly index: number;
  /** The address of its parameters' addresses, which its sizes follow. */
  table: number;
  tasks: number;
  multiplyAdds: number;
  bytes: number;
}

function tableWords({ parameters, sizes }: KernelCall): number {
  return parameters.length + (sizes ? 1 + sizes.length : 0);
}

/** The inputs that kernels may read where a device buffer has them: those with a buffer of the arena to themselves. */
function readInPlace({ inputs, outputs }: Pick<KernelRun, "inputs" | "outputs">): boolean[] {
  const places = [...inputs, ...outputs];
  return inputs.map(
    (input) => input.buffer !== undefined && places.every((other) => other === input || other.buffer !== input.buffer),
  );
}

/** Where a tensor lies in the heap, if it is there in one piece. */
function addressOf(content: Content): number | undefined {
  return isHeld(content) && !isClaim(content.buffer) ? (content.buffer as Allocation).address : undefined;
}

/** A run of kernels in a WebAssembly memory: its code loaded, and its constants written. */
export class LinkedKernels implements LinkedRun {
  private readonly memory: KernelMemory;
  private readonly processor: Processor;
  private readonly kernels: LoadedKernels;
  /** The run without its constants, which can hold on to the model's file. */
  private readonly plan: Omit<KernelRun, "constants" | "code" | "growths">;
  private readonly flow: Flow;
  private readonly calls: readonly LinkedCall[];
  private readonly residents: readonly Resident[];
  private readonly tables: Allocation;
  private readonly arena: ArenaLayout;
  private readonly inPlace: readonly boolean[];
  /** What the tables were filled for. */
  private sizes: SizeValues | undefined;
  private moves = 0;

  constructor({ code, constants, growths: _, ...plan }: KernelRun, memory: KernelMemory, processor: Processor) {
    const { heap } = memory;
    this.memory = memory;
    this.processor = processor;
    this.plan = plan;
    this.flow = plan.flow ?? [...plan.calls.keys()];
    this.arena = new ArenaLayout(plan);
    this.inPlace = readInPlace(plan);
    // The arena stays last in the heap, where it can grow without leaving a hole.
    memory.dropArena();
    // A kernel that is warmed up reads its sizes before the tables are filled, and must find an address there.
    [this.tables] = heap.allocate([4 * plan.calls.reduce((sum, call) => sum + tableWords(call), 0)], { zeroed: true });
    let kernels: LoadedKernels | undefined;
    try {
      this.kernels = kernels = processor.load(code, heap);
      this.calls = this.linkCalls();
      this.residents = memory.retain(constants, kernels.whilePacking?.(this.calls));
    } catch (error) {
      kernels?.release();
      heap.free(this.tables);
      throw error;
    }
  }

  get callCount(): number {
    return this.calls.length;
  }

  /** Makes sure that the arena has room for the sizes at hand, and returns its address. */
  reserveArena(): number {
    const { plan, arena, processor } = this;
    return this.memory.arena(arena.bytes + plan.scratchBytes * processor.threads, plan.layout !== undefined);
  }

  submit(registers: Content[], sizes: SizeValues, run: Run): undefined {
    const { plan, arena, kernels } = this;
    kernels.begin();
    this.place(registers, sizes);
    for (let i = 0; i < plan.inputs.length; i++) {
      const input = plan.inputs[i];
      const content = registers[input.register] as Tensor | Held;
      if (!this.inPlace[i] || addressOf(content) === undefined)
        writeAt(this.memory.heap, arena.addressOf(input), content);
    }
    this.follow(this.flow, run);
    kernels.flush?.();
    for (const output of plan.outputs) {
      const type = typeAt(output.type, sizes);
      const buffer: Allocation = { address: arena.addressOf(output), size: byteLength(type) };
      registers[output.register] = { dtype: type.dtype, shape: type.shape, quantization: type.quantization, buffer };
    }
  }

  release(): void {
    this.kernels.release();
    this.memory.release(this.residents);
    this.memory.heap.free(this.tables);
  }

  private linkCalls(): LinkedCall[] {
    let next = this.tables.address;
    return this.plan.calls.map((call) => {
      const { kernel, label, operator = label } = call;
      const [index, table] = [this.kernels.indexOf(kernel), next];
      // Until a run gives the sizes, open work counts as heavy.
      const [tasks, multiplyAdds, bytes] = [call.tasks, call.multiplyAdds, call.bytes].map((size) =>
        typeof size === "number" ? size : Infinity,
      );
      next += 4 * tableWords(call);
      return { plan: call, index, table, kernel, label, operator, tasks, multiplyAdds, bytes };
    });
  }

  /** Brings the tables up to date with the sizes, and with where everything lies in the heap. */
  private place(registers: readonly Content[], sizes: SizeValues): void {
    const { arena, plan } = this;
    const { moves } = this.memory.heap;
    let isStale = sizes !== this.sizes || moves !== this.moves;
    this.sizes = undefined;
    for (let i = 0; i < plan.inputs.length; i++) {
      const input = plan.inputs[i];
      if (this.inPlace[i] && arena.redirect(input, addressOf(registers[input.register]))) isStale = true;
    }
    if (isStale) arena.resize(sizes);
    const base = this.reserveArena();
    isStale ||= base !== arena.base;
    arena.base = base;
    let table = this.tables.address;
    if (isStale) for (const call of this.calls) table = this.fillTable(call, table, sizes);
    this.sizes = sizes;
    this.moves = moves;
  }

  /** Writes a call's table at an address, and returns the address after it. */
  private fillTable(call: LinkedCall, table: number, values: SizeValues): number {
    const { words } = this.memory.heap;
    const { parameters, sizes, tasks, multiplyAdds, bytes } = call.plan;
    let at = table >>> 2;
    for (const place of parameters) {
      const { constant, offset } = place;
      words[at++] =
        constant === undefined ? this.arena.addressOf(place) : this.residents[constant].allocation.address + offset;
    }
    if (sizes) {
      words[at] = 4 * (at + 1);
      for (const size of sizes) words[++at] = sizeOf(size, values);
    }
    call.table = table;
    call.tasks = sizeOf(tasks, values);
    call.multiplyAdds = sizeOf(multiplyAdds, values);
    call.bytes = sizeOf(bytes, values);
    return table + 4 * tableWords(call.plan);
  }

  private follow(flow: Flow, run: Run): void {
    for (let i = 0; i < flow.length; i++) {
      const item = flow[i];
      if (typeof item === "number") this.call(this.calls[item], run);
      else if (item.kind === "if") this.follow(this.isSet(item.flag) ? item.ifTrue : item.ifFalse, run);
      else {
        for (this.follow(item.head, run); this.isSet(item.flag); this.follow(item.head, run)) {
          run.iterate(item.label);
          this.follow(item.body, run);
        }
      }
    }
  }

  private isSet(flag: Place): boolean {
    this.kernels.flush?.();
    return this.memory.heap.bytes[this.arena.addressOf(flag)] !== 0;
  }

  private call(call: LinkedCall, { observer }: Run): void {
    const start = observer ? performance.now() : 0;
    const { failure } = call.plan;
    this.kernels.call(call, this.arena.base + this.arena.bytes, this.plan.scratchBytes);
    if (observer || failure) this.kernels.flush?.();
    observer?.(call, performance.now() - start);
    // With no task, nothing has written the word.
    if (!failure || call.tasks === 0) return;
    const error = failureOf(call.plan, this.memory.heap.words, this.arena.addressOf(failure) >>> 2);
    if (error) throw error;
  }
}
