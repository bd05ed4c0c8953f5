import type { Element } from "./elements.ts";
import type { Access, Block, Kernel, Loop, Slot, Statement } from "./nodes.ts";
import { Value } from "./value.ts";

/** What a kernel's scalars stand for while it is interpreted. A method gives `undefined` for what it cannot tell. */
export interface Domain<T> {
  constant(literal: number | bigint, element: Element): T | undefined;
  /** @param op The name of the {@link Value} method, or `convert` for `to`. */
  apply(op: string, element: Element, args: readonly T[]): T | undefined;
  /** A value that picks an element or a path, as a number. */
  toNumber(value: T): number | undefined;
}

/** Ends an interpretation that cannot go on. */
class Stuck {}

function known<T>(value: T | undefined): T {
  if (value === undefined) throw new Stuck();
  return value;
}

class Interpreter<T> {
  /** By the id of a value or a variable. A value that is not known matters only if it is stored or decides something. */
  private readonly values: (T | undefined)[] = [];
  private readonly domain: Domain<T>;
  private readonly parameters: readonly (T | undefined)[][];
  private fuel: number;

  constructor(domain: Domain<T>, parameters: readonly (T | undefined)[][], fuel: number) {
    this.domain = domain;
    this.parameters = parameters;
    this.fuel = fuel;
  }

  run({ statements }: Block): void {
    this.fuel -= statements.length + 1;
    if (this.fuel < 0) throw new Stuck();
    for (const statement of statements) this.carryOut(statement);
  }

  private get({ id, detail, element, lanes }: Value): T | undefined {
    if (lanes > 1) return undefined;
    return id < 0 ? this.domain.constant(detail as number | bigint, element) : this.values[id];
  }

  private number(value: Value): number {
    return known(this.domain.toNumber(known(this.get(value))));
  }

  private place({ memory, element, index, count }: Access): [elements: (T | undefined)[], at: number] {
    // Bools are read and written as bytes.
    const isOwnType = element === memory.element || (memory.element === "bool" && element === "u8");
    const isPlain = memory.role !== "scratch" && count === 1 && isOwnType;
    return [known(isPlain ? this.parameters[memory.position] : undefined), this.number(index)];
  }

  private compute({ op, element, args, detail }: Value): T | undefined {
    if (op === "read") return this.values[(detail as Slot).id];
    if (op === "load") {
      const [elements, at] = this.place(detail as Access);
      return elements[at];
    }
    const operands = args.map((arg) => this.get(arg));
    return operands.includes(undefined) ? undefined : this.domain.apply(op, element, operands as T[]);
  }

  private carryOut(item: Statement): void {
    if (item instanceof Value) this.values[item.id] = this.compute(item);
    else if (item.op === "store") {
      const [elements, at] = this.place(item.access);
      elements[at] = known(this.get(item.values[0]));
    } else if ("slot" in item) this.values[item.slot.id] = this.get(item.value);
    else if (item.op === "if") {
      const branch = this.number(item.condition) ? item.body : item.otherwise;
      if (branch) this.run(branch);
    } else if (item.op === "while") {
      for (this.run(item.head); this.number(item.condition); this.run(item.head)) this.run(item.body);
    } else {
      const loop = item as Loop;
      for (let index = this.number(loop.from), end = this.number(loop.to); index < end; index += loop.step) {
        this.values[loop.index.id] = this.domain.constant(index, "i32");
        this.run(loop.body);
      }
    }
  }
}

/**
 * Runs a small scalar kernel in JavaScript, on values of any kind, such as expressions over unknown sizes.
 * @param parameters The elements of each parameter. Stores go there as they are, with no narrowing.
 * @param mostStatements How much work is worth it.
 * @returns Whether it got to the end: not with vectors, scratch memory, workgroups, or a value that the domain cannot tell.
 */
export function interpretKernel<T>(
  kernel: Kernel,
  parameters: readonly (T | undefined)[][],
  domain: Domain<T>,
  mostStatements = 10_000,
): boolean {
  if (kernel.workgroupSize) return false;
  try {
    new Interpreter(domain, parameters, mostStatements).run(kernel.body);
    return true;
  } catch (error) {
    if (error instanceof Stuck) return false;
    throw error;
  }
}
