import type { KernelBuffer } from "../ir/buffer.ts";
import type { KernelBuilder, Variable } from "../ir/builder.ts";
import { invalidKernel } from "../ir/elements.ts";
import type {
  Access,
  Assign,
  Block,
  Kernel,
  Memory,
  Reduction,
  Slot,
  Statement,
  Store,
  SubgroupFact,
} from "../ir/nodes.ts";
import { Value, vector } from "../ir/value.ts";
import { acrossSubgroup, barrier, subgroup } from "../ir/workgroups.ts";
import { findLive } from "./liveness.ts";

/** What stands for a kernel's parallel range in a copy of it. */
export interface Task {
  /** The task's index; for a kernel of workgroups, the group's. */
  readonly task: Value;
  /** The position within the workgroup. */
  readonly member?: Value;
}

/** The operation of `value` on other operands, through the builder's own methods so that constants fold. */
export function reapply(value: Value, args: readonly Value[]): Value {
  const { op, detail } = value;
  const [a, b, c] = args;
  switch (op) {
    case "neg":
    case "abs":
    case "sqrt":
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
      return a[op]();
    case "mulAdd":
    case "select":
      return a[op](b, c);
    case "convert":
      return a.to(value.element);
    case "bitcast":
      return a.bitcast(value.element);
    case "splat":
      return a.splat(value.lanes);
    case "lane":
      return a.lane(detail as number);
    case "vector":
      return vector(args);
    case "shuffle":
      return a.shuffle(b, detail as readonly number[]);
    case "dot":
      return c.addDot(a, b, { pairsFit: detail as boolean | undefined });
    case "across":
      return acrossSubgroup(detail as Reduction, a);
    case "subgroup":
    case "constant":
    case "index":
    case "load":
    case "prefetch":
    case "read":
      throw invalidKernel(`${op} is no operation on values`);
    default:
      return a[op](b);
  }
}

/** Writes one task of a finished kernel into the kernel being built. A pass overrides what it changes. */
export abstract class Copier {
  protected readonly k: KernelBuilder;
  private readonly kernel: Kernel;
  private readonly live: Uint8Array;
  private readonly copies: Value[];
  private readonly variables = new Map<Slot, Variable>();

  constructor(k: KernelBuilder, kernel: Kernel) {
    this.k = k;
    this.kernel = kernel;
    this.live = findLive(kernel.body, kernel.size);
    this.copies = new Array(kernel.size);
  }

  /** Copies what one task does into the present block. */
  copyTask({ task, member }: Task): void {
    for (const statement of this.kernel.body.statements) {
      if (statement.op !== "parallel") this.statement(statement);
      else {
        this.setCopy(statement.index, task);
        if (statement.member) {
          if (!member) throw invalidKernel(`${this.kernel.name} runs in workgroups, so its copy needs a member`);
          this.setCopy(statement.member, member);
        }
        this.block(statement.body);
      }
    }
  }

  /** The memory that stands for `memory`, seen as any element. */
  protected abstract bufferFor(memory: Memory): KernelBuffer;

  protected copyOf(value: Value): Value {
    return value.id < 0 ? value : this.copies[value.id];
  }

  protected setCopy(value: Value, copy: Value): void {
    this.copies[value.id] = copy;
  }

  protected indexOf(access: Access): Value {
    return this.copyOf(access.index);
  }

  protected copyValue(value: Value): void {
    if (value.op === "load") this.setCopy(value, this.load(value, value.detail as Access));
    else if (value.op === "read") this.setCopy(value, (this.variables.get(value.detail as Slot) as Variable).get());
    else if (value.op === "subgroup") this.setCopy(value, subgroup(this.k)[value.detail as SubgroupFact]);
    else this.setCopy(value, this.compute(value, value.args.map(this.copyOf, this)));
  }

  protected compute(value: Value, args: readonly Value[]): Value {
    return reapply(value, args);
  }

  protected load({ element, lanes }: Value, access: Access): Value {
    const buffer = this.bufferFor(access.memory).as(access.element);
    return buffer.load(this.indexOf(access), lanes, { count: access.count, as: element });
  }

  protected store({ access, values, saturate }: Store): void {
    const buffer = this.bufferFor(access.memory).as(access.element);
    buffer.store(this.indexOf(access), values.map(this.copyOf, this), { count: access.count, saturate });
  }

  protected assign({ op, slot, value }: Assign): void {
    if (op === "declare") this.variables.set(slot, this.k.variable(this.copyOf(value)));
    else this.variables.get(slot)?.set(this.copyOf(value));
  }

  private block({ statements }: Block): void {
    for (let i = 0; i < statements.length; i++) this.statement(statements[i]);
  }

  private statement(item: Statement): void {
    const { k } = this;
    if (item instanceof Value) {
      if (this.live[item.id]) this.copyValue(item);
    } else if (item.op === "store") this.store(item);
    else if (item.op === "barrier") barrier();
    else if ("slot" in item) {
      if (this.live[item.slot.id]) this.assign(item);
    } else if (item.op === "if") {
      const { body, otherwise } = item;
      k.if(this.copyOf(item.condition), () => this.block(body), otherwise && (() => this.block(otherwise)));
    } else if (item.op === "while") {
      const test = (): Value => {
        this.block(item.head);
        return this.copyOf(item.condition);
      };
      k.while(test, () => this.block(item.body));
    } else {
      k.loop({ from: this.copyOf(item.from), to: this.copyOf(item.to), step: item.step }, (index) => {
        this.setCopy(item.index, index);
        this.block(item.body);
      });
    }
  }
}
