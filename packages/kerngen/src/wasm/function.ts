import { type Address, addressOf } from "../ir/addresses.ts";
import { isNarrow } from "../ir/elements.ts";
import type { Access, Block, Kernel, Loop, Memory, Slot, Statement } from "../ir/nodes.ts";
import type { Target } from "../ir/target.ts";
import { analyzeUsage, type Usage } from "../ir/usage.ts";
import { Value } from "../ir/value.ts";
import { type Emitter, emitArithmetic, type Push } from "./arithmetic.ts";
import { Assembler, lacking, wasmType } from "./assembler.ts";
import { emitLoad, emitSplatLoad, emitStore, type Place } from "./memory-access.ts";
import { I32, op, V128 } from "./opcodes.ts";

/** The parameters of every kernel's function. */
const [TABLE, SCRATCH, BEGIN, END] = [0, 1, 2, 3];

/**
 * The lowest of the addresses in one block that differ by constants alone. All of a block's accesses happen
 * together, so it is a valid address, and the others are the unsigned offsets that instructions can carry.
 */
interface Pointer {
  address: Address;
  local?: number;
}

/** Turns a kernel's statements into the code of one function. */
class FunctionEmitter implements Emitter {
  readonly asm = new Assembler(4);
  readonly target: Target;
  private readonly usage: Usage;
  private readonly addresses = new Map<Access, Address>();
  private readonly bases = new Map<Memory, number>();
  /** The local of each named value and each variable, by id. */
  private readonly locals: number[] = [];
  private pointers = new Map<string, Pointer>();

  constructor(kernel: Kernel, target: Target) {
    if (kernel.workgroupSize) throw lacking("workgroups");
    this.target = target;
    this.usage = analyzeUsage(kernel, (access) => {
      const address = addressOf(access);
      this.addresses.set(access, address);
      return address.terms.concat(address.terms);
    });
    const isSerial = kernel.body.statements.every((statement) => statement.op !== "parallel");
    if (isSerial) {
      const holdsTaskZero = this.asm.get(BEGIN).i32(1).byte(op.i32_lt_s).i32(0).get(END).byte(op.i32_lt_s);
      holdsTaskZero.byte(op.i32_and).byte(op.if).byte(op.empty);
    }
    this.block(kernel.body);
    if (isSerial) this.asm.byte(op.end);
  }

  push(value: Value): void {
    if (value.op === "constant") {
      const literal = value.detail as number | bigint;
      if (wasmType(value) === V128) this.asm.vectorConstant(value.element, literal);
      else this.asm.scalarConstant(value.element, literal);
    } else if (this.usage.isInlined(value)) this.compute(value);
    else this.asm.get(this.locals[value.id]);
  }

  pin(value: Value): Push {
    if (!this.usage.isInlined(value)) return () => this.push(value);
    this.compute(value);
    const local = this.asm.save(wasmType(value));
    return () => this.asm.get(local);
  }

  private compute(value: Value): void {
    const source = value.args[0];
    wasmType(value);
    if (value.op === "read") this.asm.get(this.locals[(value.detail as Slot).id]);
    else if (value.op === "load") emitLoad(this.asm, value, this.place(value.detail as Access));
    else if (value.op === "splat" && this.isWideInlinedLoad(source)) {
      emitSplatLoad(this.asm, value.element, this.place(source.detail as Access));
    } else emitArithmetic(this, value);
  }

  private isWideInlinedLoad(value: Value): boolean {
    return value.op === "load" && this.usage.isInlined(value) && !isNarrow((value.detail as Access).element);
  }

  private place(access: Access): Place {
    const { key, offset } = this.addresses.get(access) as Address;
    const pointer = this.pointers.get(key) as Pointer;
    return { pointer: this.localOf(pointer), offset: offset - pointer.address.offset };
  }

  private localOf(pointer: Pointer): number {
    if (pointer.local === undefined) {
      const { asm } = this;
      const { memory, terms, factors, offset } = pointer.address;
      asm.get(this.base(memory));
      terms.forEach((term, i) => {
        this.push(term);
        asm.i32(factors[i]).byte(op.i32_mul).byte(op.i32_add);
      });
      if (offset !== 0) asm.i32(offset).byte(op.i32_add);
      pointer.local = asm.save();
    }
    return pointer.local;
  }

  private base(memory: Memory): number {
    const { asm } = this;
    const local =
      this.bases.get(memory) ??
      asm.atStart(I32, () => {
        if (memory.role === "scratch") asm.get(SCRATCH).i32(memory.position).byte(op.i32_add);
        else
          asm
            .get(TABLE)
            .byte(op.i32_load)
            .offset(4 * memory.position);
      });
    this.bases.set(memory, local);
    return local;
  }

  private pointersOf(block: Block): Map<string, Pointer> {
    const pointers = new Map<string, Pointer>();
    for (const item of block.statements) {
      if (item.op !== "load" && item.op !== "store") continue;
      const address = this.addresses.get(item.op === "store" ? item.access : (item.detail as Access));
      if (!address) continue;
      const lowest = pointers.get(address.key)?.address.offset ?? Infinity;
      if (address.offset < lowest) pointers.set(address.key, { address });
    }
    return pointers;
  }

  private block(block: Block, pointers: Map<string, Pointer> = this.pointersOf(block), atEnd?: () => void): void {
    const outer = this.pointers;
    this.pointers = pointers;
    for (const statement of block.statements) this.statement(statement);
    atEnd?.();
    this.pointers = outer;
  }

  private statement(item: Statement): void {
    const { asm } = this;
    if (item instanceof Value) {
      if (!this.usage.isUsed(item) || this.usage.isInlined(item)) return;
      this.compute(item);
      this.locals[item.id] = asm.save(wasmType(item));
      return;
    }
    switch (item.op) {
      case "store":
        emitStore(this, item, this.place(item.access));
        return;
      case "declare":
      case "assign":
        this.locals[item.slot.id] ??= asm.local(wasmType(item.slot));
        this.push(item.value);
        asm.set(this.locals[item.slot.id]);
        return;
      case "if":
        this.push(item.condition);
        asm.byte(op.if).byte(op.empty);
        this.block(item.body);
        if (item.otherwise) {
          asm.byte(op.else);
          this.block(item.otherwise);
        }
        asm.byte(op.end);
        return;
      case "while":
        asm.byte(op.loop).byte(op.empty);
        this.block(item.head, undefined, () => this.push(item.condition));
        asm.byte(op.if).byte(op.empty);
        this.block(item.body);
        asm.immediate(op.br, 1).byte(op.end).byte(op.end);
        return;
      default:
        this.loop(item as Loop);
    }
  }

  /** Engines do not turn index arithmetic into moving pointers, so an innermost loop does that here. */
  private movingPointers({ index, body, step }: Loop, pointers: Map<string, Pointer>): [number, number][] {
    if (body.statements.some((item) => item.op === "loop" || item.op === "while")) return [];
    const moving: [local: number, distance: number][] = [];
    for (const pointer of pointers.values()) {
      const { terms, factors } = pointer.address;
      if (terms.some((term) => term !== index && term.block === body)) continue;
      const local = this.localOf(pointer);
      const factor = factors[terms.indexOf(index)];
      if (factor) moving.push([local, factor * step]);
    }
    return moving;
  }

  private endNoLaterThan(tasks: Value): void {
    this.push(tasks);
    this.asm.get(END);
    this.push(tasks);
    this.asm.get(END).byte(op.i32_lt_s).byte(op.select).set(END);
  }

  private loop(loop: Loop): void {
    const { asm } = this;
    const { from, to, step, body } = loop;
    const isParallel = loop.op === "parallel";
    const pushLimit = (): unknown => (isParallel ? asm.get(END) : this.push(to));
    if (isParallel && to.literal === undefined) this.endNoLaterThan(to);
    if (isParallel) asm.get(BEGIN);
    else this.push(from);
    const index = asm.save();
    this.locals[loop.index.id] = index;

    const trips = isParallel ? NaN : Math.ceil((Number(to.literal) - Number(from.literal)) / step);
    const mayBeEmpty = Number.isNaN(trips);
    if (mayBeEmpty) {
      asm.get(index);
      pushLimit();
      asm.byte(op.i32_lt_s).byte(op.if).byte(op.empty);
    }
    const pointers = this.pointersOf(body);
    const moving = this.movingPointers(loop, pointers);
    // Ending on a pointer lets the engine drop the counter when nothing else reads it.
    const [leader] = isParallel || (mayBeEmpty && step > 1) ? [] : moving;
    if (leader && mayBeEmpty) {
      pushLimit();
      asm.get(index).byte(op.i32_sub).i32(leader[1]).byte(op.i32_mul);
    } else if (leader) asm.i32(Math.imul(leader[1], trips));
    const stop = leader && asm.get(leader[0]).byte(op.i32_add).save();

    asm.byte(op.loop).byte(op.empty);
    // V8 finds a function hot by adding up the code that its loops jump back over, whether that ran or not. So tasks
    // below 0, which do nothing, get it optimised in microseconds.
    if (isParallel) asm.i32(-1).get(index).byte(op.i32_lt_s).byte(op.if).byte(op.empty);
    this.block(body, pointers);
    if (isParallel) asm.byte(op.end);
    for (const [local, distance] of [...moving, [index, step]])
      asm.get(local).i32(distance).byte(op.i32_add).set(local);
    if (leader) asm.get(leader[0]).get(stop).byte(op.i32_ne);
    else {
      asm.get(index);
      pushLimit();
      asm.byte(op.i32_lt_s);
    }
    asm.immediate(op.br_if, 0).byte(op.end);
    if (mayBeEmpty) asm.byte(op.end);
  }
}

/** A kernel as an entry of a module's code section. */
export function emitFunction(kernel: Kernel, target: Target): Uint8Array {
  return new FunctionEmitter(kernel, target).asm.finish();
}
