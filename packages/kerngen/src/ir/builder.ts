import { type Index, KernelBuffer } from "./buffer.ts";
import { checkElement, type Element, elementBytes, invalidKernel } from "./elements.ts";
import type { Kernel, Loop, Memory, Slot, Statement } from "./nodes.ts";
import { activeScope, checkInScope, inNewBlock, inNewScope } from "./scope.ts";
import { coerce, constant, Value, type ValueLike } from "./value.ts";

const SCRATCH_ALIGNMENT = 64;
const MOST_TASKS = 2 ** 31 - 1;

/** The indices `from`, `from + step` and so on, below `to`. */
export interface Range {
  readonly from?: Index;
  readonly to: Index;
  /** A positive whole number; 1 by default. */
  readonly step?: number;
}

function append(statement: Statement): void {
  activeScope().current.statements.push(statement);
}

/** A mutable scalar or vector. It keeps the type of its first value. */
export class Variable {
  private readonly slot: Slot;

  /** @internal */
  constructor(first: Value) {
    const scope = activeScope();
    checkInScope(first);
    this.slot = { id: scope.nextId++, element: first.element, lanes: first.lanes, block: scope.current };
    append({ op: "declare", slot: this.slot, value: first });
  }

  /** The value that it holds at this point of the kernel. */
  get(): Value {
    checkInScope(this.slot);
    const value = new Value("read", this.slot.element, this.slot.lanes, [], this.slot, activeScope().current);
    append(value);
    return value;
  }

  /** Replaces its value. */
  set(value: ValueLike): void {
    checkInScope(this.slot);
    append({ op: "assign", slot: this.slot, value: coerce(value, this.slot.element, this.slot.lanes) });
  }
}

/** Declares a kernel's buffers and writes its statements. {@link defineKernel} hands one out. */
export class KernelBuilder {
  private readonly parameters: Memory[] = [];
  private readonly scratchMemories: Memory[] = [];
  private scratchBytes = 0;
  private tasks: number | undefined;
  /** @internal Checks and adds what only GPUs have. The first function that needs it sets it. */
  declare complete?: (kernel: Kernel) => Kernel;

  /** Declares the next parameter, which the kernel only reads. */
  input(name: string, element: Element): KernelBuffer {
    return this.parameter(name, element, "input");
  }

  /** Declares the next parameter, which the kernel may write and read. Parameters must not overlap an output. */
  output(name: string, element: Element): KernelBuffer {
    return this.parameter(name, element, "output");
  }

  /** Declares memory that is private to a task. Its content is undefined when the task starts. */
  scratch(element: Element, length: number): KernelBuffer {
    checkCount("a scratch length", length, 0);
    const name = `scratch${this.scratchMemories.length}`;
    const memory: Memory = { name, element, role: "scratch", position: this.scratchBytes, length };
    this.scratchMemories.push(memory);
    const bytes = length * elementBytes(checkElement(element));
    this.scratchBytes += Math.ceil(bytes / SCRATCH_ALIGNMENT) * SCRATCH_ALIGNMENT;
    return new KernelBuffer(memory, element);
  }

  /** Declares a variable in the present block. */
  variable(first: Value): Variable {
    return new Variable(first);
  }

  /**
   * Runs `body` for each task from 0 to `tasks - 1`, in any order and possibly at once: across threads on a CPU, as
   * the grid on a GPU. A kernel has at most one such range, and beside it only loads and arithmetic.
   * @param tasks A number, or a value that is known when the kernel runs.
   */
  parallel(tasks: Index, body: (task: Value) => void): void {
    if (this.tasks !== undefined || activeScope().current.depth > 0) {
      throw invalidKernel("a kernel has one parallel range, outside every loop and branch");
    }
    const most = tasks instanceof Value ? Number(tasks.literal ?? MOST_TASKS) : tasks;
    this.tasks = checkCount("the number of tasks", most, 0);
    appendLoop("parallel", constant("i32", 0), coerce(tasks, "i32", 1), 1, body);
  }

  /** Runs `body` for each index of a range, or below a count. The bounds are read once. */
  loop(range: Index | Range, body: (index: Value) => void): void {
    const { from = 0, to, step = 1 } = typeof range === "number" || range instanceof Value ? { to: range } : range;
    checkCount("a loop's step", step, 1);
    const [first, limit] = [coerce(from, "i32", 1), coerce(to, "i32", 1)];
    const span = Number(limit.literal) - Number(first.literal);
    if (span <= 0) return;
    if (span <= step) body(first);
    else appendLoop("loop", first, limit, step, body);
  }

  /** Runs `body` for as long as `test` gives true. */
  while(test: () => Value, body: () => void): void {
    let rest: { condition: Value; body: ReturnType<typeof inNewBlock> } | undefined;
    const head = inNewBlock(() => {
      rest = { condition: coerce(test(), "bool", 1), body: inNewBlock(() => body()) };
    });
    if (rest) append({ op: "while", head, ...rest });
  }

  /** Runs `body` if a scalar condition holds, and `otherwise` if not. */
  if(condition: Value, body: () => void, otherwise?: () => void): void {
    append({
      op: "if",
      condition: coerce(condition, "bool", 1),
      body: inNewBlock(() => body()),
      otherwise: otherwise && inNewBlock(() => otherwise()),
    });
  }

  /** @internal */
  finish(name: string): Kernel {
    const { root, nextId } = activeScope();
    const { parameters, scratchMemories: scratch, scratchBytes, tasks } = this;
    if (tasks !== undefined && root.statements.some((item) => !(item instanceof Value) && item.op !== "parallel")) {
      throw invalidKernel("stores, variables, loops and branches belong inside the parallel range");
    }
    const kernel: Kernel = {
      name,
      parameters,
      tasks: tasks ?? 1,
      scratchBytes,
      scratch,
      shared: [],
      sharedBytes: 0,
      body: root,
      size: nextId,
    };
    return this.complete?.(kernel) ?? kernel;
  }

  private parameter(name: string, element: Element, role: Memory["role"]): KernelBuffer {
    const memory: Memory = { name, element: checkElement(element), role, position: this.parameters.length };
    this.parameters.push(memory);
    return new KernelBuffer(memory, element);
  }
}

export function checkCount(what: string, count: number, least: number): number {
  if (Number.isInteger(count) && count >= least && count < 2 ** 31) return count;
  throw invalidKernel(`${what} must be a whole number from ${least} to 2^31 - 1, got ${count}`);
}

function appendLoop(op: Loop["op"], from: Value, to: Value, step: number, build: (index: Value) => void): void {
  let index = from;
  const body = inNewBlock((block) => {
    index = new Value("index", "i32", 1, [], undefined, block);
    build(index);
  });
  append({ op, index, from, to, step, body });
}

/**
 * Builds a kernel by running `build` once. JavaScript's own loops and conditions run now, and so unroll and
 * specialise the kernel; the builder's run when the kernel does.
 * @throws `InvalidKernel` if types disagree or a value is used outside its block.
 */
export function defineKernel(name: string, build: (k: KernelBuilder) => void): Kernel {
  return inNewScope(() => {
    const builder = new KernelBuilder();
    build(builder);
    return builder.finish(name);
  });
}
