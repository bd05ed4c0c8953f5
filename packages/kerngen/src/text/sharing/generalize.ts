import { KernelBuilder } from "../../ir/builder.ts";
import type { Access, Block, Kernel, Loop, Memory, Slot, Statement } from "../../ir/nodes.ts";
import { activeScope, inNewBlock, inNewScope } from "../../ir/scope.ts";
import { constant, Value } from "../../ir/value.ts";
import { type Column, isSame, type LiteralTable } from "./literal-table.ts";
import { Essentials, fitsWord, type Sum, sumOf } from "./operands.ts";

function append(statement: Statement): void {
  activeScope().current.statements.push(statement);
}

/** Copies a kernel into the active scope with other literals. It walks in the same order as `Outliner`. */
class Generalizer {
  private readonly essentials: Essentials;
  private readonly memories: ReadonlyMap<Memory, Memory>;
  private readonly table: LiteralTable;
  private readonly nextColumn: () => Column;
  private readonly k = new KernelBuilder();
  /** The copy of each value and each variable, by id. */
  private readonly values: Value[] = [];
  private readonly slots: Slot[] = [];
  /** Sums are spelled out at every use, and this makes equal ones one value again. */
  private readonly results = new Map<string, Value>();

  constructor(kernel: Kernel, memories: ReadonlyMap<Memory, Memory>, table: LiteralTable, nextColumn: () => Column) {
    this.essentials = new Essentials(kernel);
    this.memories = memories;
    this.table = table;
    this.nextColumn = nextColumn;
  }

  copy({ statements }: Block): void {
    for (const item of statements) if (!this.essentials.skips(item)) this.statement(item);
  }

  private once(key: string, compute: () => Value): Value {
    const result = this.results.get(key) ?? compute();
    this.results.set(key, result);
    return result;
  }

  private combine(op: "add" | "mul", a: Value, b: Value | number): Value {
    const nameOf = (x: Value | number): unknown => (x instanceof Value ? (x.literal ?? `v${x.id}`) : x);
    return this.once(`${op} ${nameOf(a)} ${nameOf(b)}`, () => a[op](b));
  }

  private term(value: Value): Value {
    if (this.values[value.id]) return this.values[value.id];
    const { op, args } = value;
    const [a, b] = args.map((arg) => this.operand(arg));
    this.values[value.id] = a[op as "add" | "sub" | "mul"](b);
    return this.values[value.id];
  }

  /** @param unit Is taken out of the literals that it divides, so that the printer can divide the sum by it for free. */
  private sum({ terms }: Sum, unit: number): Value {
    const nextInUnits = (): [column: Column, scale: number] => {
      const column = this.nextColumn();
      const divides = unit > 1 && !isSame(column) && column.every((bits) => bits % unit === 0);
      return divides ? [column.map((bits) => bits / unit), unit] : [column, 1];
    };
    const parts = terms.map((term) => {
      const copy = this.term(term);
      const [column, scale] = nextInUnits();
      return this.combine("mul", this.combine("mul", copy, this.table.read(column)), scale);
    });
    const [column, scale] = nextInUnits();
    const [word, rest] = this.table.readOffset(column);
    if (word) parts.push(this.combine("mul", word, scale));
    const total = parts.reduce((sum, part) => this.combine("add", sum, part), constant("i32", 0));
    return this.combine("add", total, rest * scale);
  }

  private operand(value: Value, unit = 1): Value {
    const sum = sumOf(value);
    if (sum) return this.sum(sum, unit);
    if (value.op !== "constant") return this.term(value);
    if (!fitsWord(value)) return value;
    const column = this.nextColumn();
    if (isSame(column)) return value;
    const { element, lanes } = value;
    const word = this.table.read(column);
    const typed = (): Value => (element === "f16" ? word.bitcast("f32").to(element) : word.bitcast(element));
    return this.once(`${element} ${word.id}`, typed).splat(lanes);
  }

  private access(access: Access): Access {
    const alignment = this.essentials.layouts.unitOf(access);
    const memory = this.memories.get(access.memory) as Memory;
    const { element, index, count } = access;
    return { memory, element, index: this.operand(index, alignment), count, alignment };
  }

  private value({ op, element, lanes, args, detail }: Value): Value {
    const { current } = activeScope();
    if (op === "read") return new Value(op, element, lanes, [], this.slots[(detail as Slot).id], current);
    if (op === "load") {
      const access = this.access(detail as Access);
      return new Value(op, element, lanes, [access.index], access, current);
    }
    const operands = args.map((arg) => this.operand(arg));
    return new Value(op, element, lanes, operands, detail, current);
  }

  private statement(item: Statement): void {
    const { k } = this;
    if (item instanceof Value) {
      this.values[item.id] = this.value(item);
      append(this.values[item.id]);
      return;
    }
    switch (item.op) {
      case "barrier":
        append(item);
        return;
      case "store":
        append({ ...item, access: this.access(item.access), values: item.values.map((value) => this.operand(value)) });
        return;
      case "declare":
      case "assign": {
        const scope = activeScope();
        this.slots[item.slot.id] ??= { ...item.slot, id: scope.nextId++, block: scope.current };
        append({ op: item.op, slot: this.slots[item.slot.id], value: this.operand(item.value) });
        return;
      }
      case "if": {
        const { condition, body, otherwise } = item;
        k.if(this.operand(condition), () => this.copy(body), otherwise && (() => this.copy(otherwise)));
        return;
      }
      case "while": {
        const test = (): Value => {
          this.copy(item.head);
          return this.operand(item.condition);
        };
        k.while(test, () => this.copy(item.body));
        return;
      }
      default:
        this.loop(item);
    }
  }

  private loop(loop: Loop): void {
    const { k, values } = this;
    const [from, to, step] = [this.operand(loop.from), this.operand(loop.to), this.table.read(this.nextColumn())];
    if (step.literal !== undefined) {
      const body = inNewBlock((block) => {
        for (const index of [loop.index, loop.member]) {
          if (index) values[index.id] = new Value("index", "i32", 1, [], undefined, block);
        }
        this.copy(loop.body);
      });
      append({ ...loop, from, to, body, index: values[loop.index.id], member: loop.member && values[loop.member.id] });
      return;
    }
    // The step of a counted loop is a constant.
    const counter = k.variable(from);
    const test = (): Value => {
      values[loop.index.id] = counter.get();
      return values[loop.index.id].lt(to);
    };
    k.while(test, () => {
      this.copy(loop.body);
      counter.set(values[loop.index.id].add(step));
    });
  }
}

/**
 * One kernel that stands for several with the same outline.
 * @param literals Those of each kernel's outline. The ones that differ go into `table`, which becomes the last parameter.
 */
export function generalize(
  kernels: readonly Kernel[],
  literals: readonly (readonly number[])[],
  table: LiteralTable,
): Kernel {
  const [first] = kernels;
  const parameters = first.parameters.map((memory) => ({ ...memory, name: `${memory.position}` }));
  const scratch = first.scratch.map((memory, i) => ({
    ...memory,
    length: kernels.reduce((most, kernel) => Math.max(most, kernel.scratch[i].length ?? 0), 0),
  }));
  const copies = [...parameters, ...scratch, ...first.shared];
  const memories = new Map([...first.parameters, ...first.scratch, ...first.shared].map((old, i) => [old, copies[i]]));
  const tasks = kernels.reduce((most, kernel) => Math.max(most, kernel.tasks), 0);
  let next = 0;
  const nextColumn = (): Column => {
    const at = next++;
    return literals.map((own) => own[at]);
  };
  return inNewScope((scope) => {
    new Generalizer(first, memories, table, nextColumn).copy(first.body);
    if (table.memory.length > 0) parameters.push(table.memory);
    return { ...first, parameters, scratch, tasks, body: scope.root, size: scope.nextId };
  });
}
