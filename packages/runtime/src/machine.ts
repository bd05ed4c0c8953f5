import { bytesOf, copyTensor, formatType, KernletError, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import { grow } from "./caches.ts";
import { type Device, download, isHeld, type LinkedRun } from "./device.ts";
import type {
  Action,
  Callee,
  Content,
  Deferred,
  Growth,
  Held,
  Instruction,
  KernelRun,
  Program,
  Source,
} from "./program.ts";
import type { RunState } from "./run-state.ts";
import { type SizeValues, sizer, typeAt } from "./sizes.ts";
import { Slab } from "./slab.ts";
import type { Task } from "./task.ts";
import { type Cached, type Variant, VariantCache } from "./variant-cache.ts";

/** A callee that is ready to run. */
export type Linked = (args: readonly Content[], run: RunState) => Task<Content[]>;

type Step<Result = Task> = (registers: Content[], sizes: SizeValues, run: RunState) => Result;

/** A program, up to where it is deferred. */
interface LinkedProgram extends Variant {
  sizesFor(args: readonly Content[]): SizeValues | undefined;
  readonly start: Linked;
  readonly next?: Pending;
}

interface Pending {
  readonly id: number;
  readonly deferred: Deferred;
  readonly lends: boolean;
}

function linkSource(source: Source): (registers: readonly Content[], sizes: SizeValues) => Content {
  if ("constant" in source) {
    const own = source.constant && copyTensor(source.constant);
    return () => own;
  }
  return (registers, sizes) => {
    const content = registers[source.register];
    if (!source.type || !content) return content;
    const type = typeAt(source.type, sizes);
    const { dtype, shape, quantization } = type;
    if (isHeld(content)) return { dtype, shape, quantization, buffer: content.buffer };
    if (dtype !== content.dtype) return tensorFromBytes(type, bytesOf(content));
    const { data } = content;
    // Spreading the type would take longer than a small kernel does.
    return (quantization ? { dtype, shape, quantization, data } : { dtype, shape, data }) as Tensor;
  };
}

function misfit(args: readonly Content[]): KernletError {
  const types = args.flatMap((arg) => (arg ? formatType(arg) : [])).join(", ");
  return new KernletError(
    "InvalidShape",
    `the model was not compiled for ${types}: a size is too small or too large, or differs from one that it must equal`,
  );
}

/** Turns programs into functions. What it returns refers to no program, so a model's file can be let go. */
export class Machine {
  private readonly device: Device;
  private readonly stateCount: number;
  private readonly variants = new VariantCache<LinkedProgram>();
  private readonly slab = new Slab();
  private lastId = 0;

  constructor(device: Device, stateCount: number) {
    this.device = device;
    this.stateCount = stateCount;
  }

  /**
   * @param lends Whether the results may stay where the kernels left them, until the device next runs or links.
   * @param kernels Collects the runs of kernels that hold memory.
   */
  link(callee: Callee, lends: boolean, kernels: LinkedRun[] = []): Linked {
    const first =
      "compile" in callee ? { next: this.pending(callee, lends) } : this.linkProgram(callee, lends, kernels);
    return "start" in first && !first.next ? first.start : (args, run) => this.follow(first, args, run);
  }

  /** Releases the variants that no run is using. */
  dropIdle(): void {
    this.variants.trim(0);
  }

  /** Runs a program, if there is one yet, and then a variant of each part that is deferred. */
  private *follow(first: Partial<LinkedProgram>, args: readonly Content[], run: RunState): Task<Content[]> {
    let values = first.start ? yield* first.start(args, run) : [...args];
    for (let { next } = first; next; ) {
      const { byValue } = next.deferred;
      if (byValue?.length) yield* this.makePlain(values, byValue, run);
      const cached = this.variantFor(next, values);
      cached.users++;
      try {
        values = yield* cached.variant.start(values, run);
      } finally {
        cached.users--;
      }
      next = cached.variant.next;
    }
    return values;
  }

  private pending({ likely, ...deferred }: Deferred, lends: boolean): Pending {
    const id = ++this.lastId;
    if (likely) this.variants.add(`${id} ${likely.key}`, this.linkVariant(likely.program, lends));
    return { id, deferred, lends };
  }

  private variantFor({ id, deferred, lends }: Pending, args: readonly Content[]): Cached<LinkedProgram> {
    const found = this.variants.find(
      `${id} ${deferred.keyOf(args)}`,
      (variant) => variant.sizesFor(args) !== undefined,
    );
    if (found) return found;
    const variant = this.linkVariant(deferred.compile(args), lends);
    // Compiling may have shown that the key must tell more sizes apart.
    return this.variants.add(`${id} ${deferred.keyOf(args)}`, variant);
  }

  private linkVariant(program: Program, lends: boolean): LinkedProgram {
    const kernels: LinkedRun[] = [];
    try {
      return this.linkProgram(program, lends, kernels);
    } catch (error) {
      for (const linked of kernels) linked.release();
      throw error;
    }
  }

  private linkProgram(
    { sizing, instructions, results, next }: Program,
    lends: boolean,
    kernels: LinkedRun[],
  ): LinkedProgram {
    const steps = instructions.map((instruction, i) =>
      instruction.kind === "kernels"
        ? this.linkKernels(instruction, lends && !next && i === instructions.length - 1, kernels)
        : this.linkInstruction(instruction, kernels),
    );
    const sources = results.map(linkSource);
    const sizesFor = sizer(sizing);
    return {
      sizesFor,
      *start(args, run) {
        const sizes = sizesFor(args);
        if (!sizes) throw misfit(args);
        const registers = [...args];
        for (const step of steps) yield* step(registers, sizes, run);
        return sources.map((source) => source(registers, sizes));
      },
      next: next && this.pending(next, lends),
      calls: kernels.reduce((sum, linked) => sum + linked.callCount, 0),
      release() {
        for (const linked of kernels) linked.release();
      },
    };
  }

  private linkKernels(instruction: KernelRun, lends: boolean, kernels: LinkedRun[]): Step {
    const linked = this.device.link(instruction);
    kernels.push(linked);
    const fetched = instruction.outputs.map(({ register }) => register);
    const growths = instruction.growths?.map((growth) => this.linkGrowth(growth)) ?? [];
    const machine = this;
    return function* (registers, sizes, run) {
      for (const growth of growths) growth(registers, sizes, run);
      const task = linked.submit(registers, sizes, run);
      if (task) yield* task;
      if (!lends) yield* machine.makePlain(registers, fetched, run);
    };
  }

  private linkGrowth({ past, type, ...own }: Growth): Step<void> {
    const pastOf = linkSource(past);
    const words = new Int32Array(3);
    return (registers, sizes, run) => {
      const [rows, { dtype, shape }] = [pastOf(registers, sizes) as Tensor | Held, typeAt(type, sizes)];
      const { buffer, whole, room, isShared } = grow(this.device, rows, shape, run.sharesCaches);
      run.grown.push(buffer);
      words[1] = room;
      words[2] = isShared ? rows.shape[2] : 0;
      registers[own.whole] = { dtype, shape: shape.with(2, room), buffer: whole };
      registers[own.room] = { dtype: "int32", shape: [3], data: words };
      registers[own.result] = { dtype, shape, buffer };
    };
  }

  private linkInstruction(instruction: Exclude<Instruction, KernelRun>, kernels: LinkedRun[]): Step {
    const { label, outputs } = instruction;
    const sources = instruction.inputs.map(linkSource);
    const act = this.linkAction(instruction, label, kernels);
    return function* (registers, sizes, run) {
      const args = sources.map((source) => source(registers, sizes));
      const results = yield* act(args, run);
      for (const [i, register] of outputs.entries()) registers[register] = results[i];
    };
  }

  private linkAction(action: Action, label: string, kernels: LinkedRun[]): Linked {
    if (action.kind === "host") return this.host(action.host, action.options, label);
    const callees = action.kind === "if" ? [action.ifTrue, action.ifFalse] : [action.condition, action.body];
    const [first, second] = callees.map((callee) => this.link(callee, false, kernels));
    return action.kind === "if"
      ? (args, run) => this.choose(first, second, args, run)
      : (args, run) => this.loop(first, second, label, args, run);
  }

  private *choose(ifTrue: Linked, ifFalse: Linked, args: readonly Content[], run: RunState): Task<Content[]> {
    return yield* ((yield* this.isTrue(args[0], run)) ? ifTrue : ifFalse)(args.slice(1), run);
  }

  private *loop(test: Linked, body: Linked, label: string, args: readonly Content[], run: RunState): Task<Content[]> {
    for (let values = args; ; ) {
      const [answer, ...state] = yield* test(values, run);
      const carried = [...values.slice(0, values.length - this.stateCount), ...state];
      if (!(yield* this.isTrue(answer, run))) return carried;
      run.iterate(label);
      values = yield* body(carried, run);
    }
  }

  private host(host: Extract<Action, { kind: "host" }>["host"], options: unknown, label: string): Linked {
    const step = { label, operator: label, kernel: "host", multiplyAdds: 0, bytes: 0 };
    const machine = this;
    return function* ([...args], run) {
      yield* machine.makePlain(args, [...args.keys()], run);
      const start = run.observer ? performance.now() : 0;
      try {
        return host.run(args as Tensor[], options);
      } catch (error) {
        if (!(error instanceof KernletError)) throw error;
        throw new KernletError(error.code, `${label}: ${error.message}`, { cause: error });
      } finally {
        run.observer?.(step, performance.now() - start);
      }
    };
  }

  private *isTrue(condition: Content, run: RunState): Task<boolean> {
    const contents = [condition];
    yield* this.makePlain(contents, [0], run);
    const { data } = contents[0] as Tensor;
    if (data.length !== 1) throw new KernletError("InvalidShape", `a condition must be one value, got ${data.length}`);
    return Boolean(data[0]);
  }

  /** Replaces some of the contents by tensors that JavaScript can read. */
  private *makePlain(contents: Content[], positions: readonly number[], run: RunState): Task {
    const { device } = this;
    if (device.fetch) yield* device.fetch(positions.map((at) => contents[at]));
    for (const at of positions) {
      const content = contents[at];
      if (isHeld(content)) contents[at] = this.slab.download(device, content) ?? run.adopt(download(device, content));
    }
  }
}
