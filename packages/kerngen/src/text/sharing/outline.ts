import type { Access, Block, Kernel, Memory, Slot, Statement } from "../../ir/nodes.ts";
import { Value } from "../../ir/value.ts";
import { roundToHalf } from "../syntax.ts";
import { Essentials, fitsWord, sumOf } from "./operands.ts";

/** A kernel, taken apart into its literals and all the rest. */
export interface Outline {
  /** Equal for kernels that differ only in their literals and names. */
  readonly key: string;
  /** The bits of each literal, as an i32, in the order in which `generalize` asks for them. */
  readonly literals: readonly number[];
}

const view = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(4));

function bitsOf({ element, detail }: Value): number {
  if (element !== "f32" && element !== "f16") return (detail as number) | 0;
  view.setFloat32(0, element === "f16" ? roundToHalf(detail as number) : (detail as number));
  return view.getInt32(0);
}

/** Walks a kernel in the same order as `Generalizer`. */
class Outliner {
  readonly words: unknown[] = [];
  readonly literals: number[] = [];
  private readonly essentials: Essentials;
  private readonly memories: readonly Memory[];
  /** Values and variables by id, numbered again without those that are skipped. */
  private readonly numbers: Int32Array;
  private count = 0;

  constructor(kernel: Kernel) {
    this.essentials = new Essentials(kernel);
    this.memories = [...kernel.parameters, ...kernel.shared, ...kernel.scratch];
    this.numbers = new Int32Array(kernel.size);
    this.words.push(kernel.workgroupSize);
    for (const { role, element, length } of this.memories) {
      // A shader has the longest scratch memory of its kernels, which no kernel should pay much for.
      this.words.push(role, element, role === "scratch" ? Math.ceil(Math.log2(length || 1)) : length);
    }
    this.block(kernel.body);
  }

  private define({ id }: Value | Slot): void {
    this.numbers[id] = ++this.count;
  }

  private block({ statements }: Block): void {
    this.words.push("{");
    for (const item of statements) if (!this.essentials.skips(item)) this.statement(item);
    this.words.push("}");
  }

  private term(value: Value): void {
    // A sum that is too long to take apart has other sums as terms.
    if (this.essentials.skips(value)) {
      this.words.push(`(${value.op}`);
      if (!this.numbers[value.id]) this.value(value);
    }
    this.words.push(this.numbers[value.id]);
  }

  private operand(value: Value): void {
    const sum = sumOf(value);
    if (sum) {
      this.words.push("sum");
      for (let i = 0; i < sum.terms.length; i++) {
        this.term(sum.terms[i]);
        this.literals.push(sum.factors[i] | 0);
      }
      this.words.push("end");
      this.literals.push(sum.offset);
    } else if (value.op !== "constant") this.term(value);
    else if (fitsWord(value)) {
      this.words.push(value.element, value.lanes);
      this.literals.push(bitsOf(value));
    } else this.words.push(`${value.element}=${value.detail}`, value.lanes);
  }

  private access(access: Access): void {
    const { memory, element, count, index } = access;
    this.words.push(this.memories.indexOf(memory), element, count, this.essentials.layouts.unitOf(access));
    this.operand(index);
  }

  private value(value: Value): void {
    const { op, element, lanes, args, detail } = value;
    this.words.push(element, lanes);
    if (op === "load") this.access(detail as Access);
    else {
      this.words.push(op === "read" ? this.numbers[(detail as Slot).id] : detail);
      for (const arg of args) this.operand(arg);
    }
    this.define(value);
  }

  private statement(item: Statement): void {
    this.words.push(item.op);
    if (item instanceof Value) {
      this.value(item);
      return;
    }
    switch (item.op) {
      case "barrier":
        return;
      case "store":
        this.access(item.access);
        this.words.push(item.saturate);
        for (const value of item.values) this.operand(value);
        return;
      case "declare":
      case "assign":
        if (item.op === "declare") this.define(item.slot);
        this.words.push(this.numbers[item.slot.id]);
        this.operand(item.value);
        return;
      case "if":
        this.operand(item.condition);
        this.block(item.body);
        if (item.otherwise) this.block(item.otherwise);
        return;
      case "while":
        this.block(item.head);
        this.operand(item.condition);
        this.block(item.body);
        return;
      default:
        this.operand(item.from);
        this.operand(item.to);
        this.literals.push(item.step);
        this.define(item.index);
        if (item.member) this.define(item.member);
        this.block(item.body);
    }
  }
}

export function outlineOf(kernel: Kernel): Outline {
  const { words, literals } = new Outliner(kernel);
  return { key: words.join(" "), literals };
}
