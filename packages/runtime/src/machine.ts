import { bytesOf, copyTensor, KernletError, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import type { KernelMemory } from "./kernel-memory.ts";
import { LinkedKernels, type Observer } from "./linked-kernels.ts";
import type { Action, Callee, Deferred, Instruction, Program, Source } from "./program.ts";
import type { ThreadPool } from "./threads/pool.ts";
import { type Variant, VariantCache } from "./variant-cache.ts";

/** What lasts for one run of a model. */
export interface Run {
  /** The arrays that this run made, which nothing else refers to. */
  readonly made: WeakSet<object>;
  readonly observer?: Observer;
  iterations: number;
}

/** A callee that is ready to run. */
export type Linked = (args: readonly Tensor[], run: Run) => Tensor[];

/** A program, up to where it is deferred. */
interface LinkedProgram extends Variant {
  readonly start: Linked;
  readonly next?: Pending;
}

interface Pending {
  readonly id: number;
  readonly deferred: Deferred;
}

function isTrue({ data }: Tensor): boolean {
  if (data.length !== 1) throw new KernletError("InvalidShape", `a condition must be one value, got ${data.length}`);
  return Boolean(data[0]);
}

function linkSource(source: Source): (registers: readonly Tensor[]) => Tensor {
  if ("constant" in source) {
    const own = copyTensor(source.constant);
    return () => own;
  }
  const { register, type } = source;
  return (registers) => {
    const tensor = registers[register];
    if (!type) return tensor;
    return type.dtype === tensor.dtype
      ? ({ ...type, data: tensor.data } as Tensor)
      : tensorFromBytes(type, bytesOf(tensor));
  };
}

/** Turns programs into functions. What it returns refers to no program, so a model's file can be let go. */
export class Machine {
  private readonly memory: KernelMemory;
  private readonly pool: ThreadPool | undefined;
  private readonly stateCount: number;
  private readonly maxLoopIterations: number;
  private readonly variants = new VariantCache<LinkedProgram>();
  private lastId = 0;

  constructor(memory: KernelMemory, stateCount: number, maxLoopIterations: number, pool?: ThreadPool) {
    this.pool = pool;
    this.memory = memory;
    this.stateCount = stateCount;
    this.maxLoopIterations = maxLoopIterations;
  }

  /** @param kernels Collects the runs of kernels that hold memory. */
  link(callee: Callee, kernels: LinkedKernels[] = []): Linked {
    const first = "compile" in callee ? { next: this.pending(callee) } : this.linkProgram(callee, kernels);
    return (args, run) => {
      let values = "start" in first ? first.start(args, run) : [...args];
      for (let { next } = first; next; ) {
        const { id, deferred } = next;
        const make = (): LinkedProgram => this.linkVariant(deferred.compile(values));
        next = this.variants.with(`${id} ${deferred.keyOf(values)}`, make, (variant) => {
          values = variant.start(values, run);
          return variant.next;
        });
      }
      return values;
    };
  }

  private pending({ likely, ...deferred }: Deferred): Pending {
    const id = ++this.lastId;
    if (likely)
      this.variants.with(
        `${id} ${likely.key}`,
        () => this.linkVariant(likely.program),
        () => {},
      );
    return { id, deferred };
  }

  private linkVariant(program: Program): LinkedProgram {
    const kernels: LinkedKernels[] = [];
    try {
      return this.linkProgram(program, kernels);
    } catch (error) {
      for (const linked of kernels) linked.release();
      throw error;
    }
  }

  private linkProgram({ instructions, results, next }: Program, kernels: LinkedKernels[]): LinkedProgram {
    const steps = instructions.map((instruction) => this.linkInstruction(instruction, kernels));
    const sources = results.map(linkSource);
    return {
      start(args, run) {
        const registers = [...args];
        for (const step of steps) step(registers, run);
        return sources.map((source) => source(registers));
      },
      next: next && this.pending(next),
      calls: kernels.reduce((sum, linked) => sum + linked.callCount, 0),
      release() {
        for (const linked of kernels) linked.release();
      },
    };
  }

  private linkInstruction(instruction: Instruction, kernels: LinkedKernels[]): (registers: Tensor[], run: Run) => void {
    if (instruction.kind === "kernels") {
      const linked = new LinkedKernels(instruction, this.memory, this.pool);
      kernels.push(linked);
      return (registers, run) => linked.run(registers, run.made, run.observer);
    }
    const { label, outputs } = instruction;
    const sources = instruction.inputs.map(linkSource);
    const act = this.linkAction(instruction, label, kernels);
    return (registers, run) => {
      const results = act(
        sources.map((source) => source(registers)),
        run,
      );
      for (const [i, register] of outputs.entries()) registers[register] = results[i];
    };
  }

  private linkAction(action: Action, label: string, kernels: LinkedKernels[]): Linked {
    if (action.kind === "host") return linkHost(action.host, action.options, label);
    if (action.kind === "while") {
      return this.loop(this.link(action.condition, kernels), this.link(action.body, kernels), label);
    }
    return choose(this.link(action.ifTrue, kernels), this.link(action.ifFalse, kernels));
  }

  private loop(condition: Linked, body: Linked, label: string): Linked {
    const limit = this.maxLoopIterations;
    return (args, run) => {
      for (let values = args; ; ) {
        const [answer, ...state] = condition(values, run);
        const carried = [...values.slice(0, values.length - this.stateCount), ...state];
        if (!isTrue(answer)) return carried;
        if (++run.iterations > limit) {
          throw new KernletError(
            "LoopLimit",
            `${label}: a run's loops took more than maxLoopIterations, ${limit} iterations`,
          );
        }
        values = body(carried, run);
      }
    };
  }
}

function choose(ifTrue: Linked, ifFalse: Linked): Linked {
  return ([condition, ...args], run) => (isTrue(condition) ? ifTrue : ifFalse)(args, run);
}

function linkHost(host: Extract<Action, { kind: "host" }>["host"], options: unknown, label: string): Linked {
  const step = { label, kernel: "host", multiplyAdds: 0, bytes: 0 };
  return (args, { observer }) => {
    const start = observer ? performance.now() : 0;
    try {
      return host.run(args, options);
    } catch (error) {
      if (!(error instanceof KernletError)) throw error;
      throw new KernletError(error.code, `${label}: ${error.message}`, { cause: error });
    } finally {
      observer?.(step, performance.now() - start);
    }
  };
}
