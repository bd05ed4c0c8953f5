import { checkElement, checkLanes, type Element, elementBytes, invalidKernel, isNarrow } from "./elements.ts";
import type { Access, Memory } from "./nodes.ts";
import { activeScope, inRoot } from "./scope.ts";
import { coerce, constant, typeName, Value, type ValueLike } from "./value.ts";

/** A position in a buffer, in elements: an i32 scalar or a number. */
export type Index = Value | number;

/** Options of {@link KernelBuffer.load}. */
export interface LoadOptions {
  /** Reads only this many elements; the other lanes are 0. */
  readonly count?: number;
  /** For a narrow buffer, loads a vector of its own type, or of i16 from 8 bits, instead of widening to i32. */
  readonly as?: Element;
}

/** Options of {@link KernelBuffer.store}. */
export interface StoreOptions {
  /** Writes only this many elements. */
  readonly count?: number;
  /** Clamps an i32 to a narrow buffer's range instead of keeping its low bits. */
  readonly saturate?: boolean;
}

const NO_OPTIONS: LoadOptions & StoreOptions = {};

/** An array that a kernel reads or writes. Accesses need no alignment beyond the element's, and are not checked. */
export class KernelBuffer {
  readonly element: Element;
  /** @internal */
  readonly memory: Memory;

  /** @internal */
  constructor(memory: Memory, element: Element) {
    this.memory = memory;
    this.element = element;
  }

  /** The element of the values that {@link load} gives: i32 for a narrow buffer, else the buffer's own. */
  get wideElement(): Element {
    return isNarrow(this.element) ? "i32" : this.element;
  }

  /** The same memory, as an array of another type. */
  as(element: Element): KernelBuffer {
    return new KernelBuffer(this.memory, checkElement(element));
  }

  /** Reads `lanes` neighbouring elements. */
  load(index: Index, lanes = 1, options: LoadOptions = NO_OPTIONS): Value {
    if (this.element === "bool") return this.as("u8").load(index, lanes, { count: options.count }).ne(0);
    const { count = lanes, as = this.wideElement } = options;
    const staysNarrow = lanes > 1 && (as === this.element || (as === "i16" && elementBytes(this.element) === 1));
    if (as !== this.wideElement && !staysNarrow) {
      throw invalidKernel(`cannot load ${typeName({ element: as, lanes })} from ${this.element} memory`);
    }
    const access = this.access(index, count, checkLanes(lanes));
    const { current } = activeScope();
    const value = new Value("load", as, lanes, [access.index], access, current);
    current.statements.push(value);
    return value;
  }

  /** Hints that an element will be wanted soon. It need not exist. Only C does anything for it. */
  prefetch(index: Index): void {
    const [access, { current }] = [this.access(index, 1, 1), activeScope()];
    // Nothing can use this value, so to other targets it is dead.
    current.statements.push(new Value("prefetch", "i32", 1, [access.index], access, current));
  }

  /** Reads one element of an input once, before any task or loop: for a size or a stride that the caller gives. */
  uniform(index: number): Value {
    if (this.memory.role !== "input") throw invalidKernel(`${this.memory.name} is no input, so it holds no uniform`);
    return inRoot(() => this.load(constant("i32", index)));
  }

  /** Writes the lanes of a value to neighbouring elements; those of a list of vectors, one vector after another. */
  store(index: Index, content: ValueLike | readonly Value[], options: StoreOptions = NO_OPTIONS): void {
    if (this.memory.role === "input") throw invalidKernel(`input ${this.memory.name} cannot be written`);
    const list: readonly ValueLike[] = Array.isArray(content) ? content : [content];
    const first = list[0] instanceof Value ? list[0] : undefined;
    const lanes = first?.lanes ?? 1;
    const element = first?.element === this.element ? this.element : this.wideElement;
    const values = list.map((value) => coerce(value, element, lanes));
    if (element === "bool") {
      const numbers = values.map((value) => value.to("i32"));
      this.as("u8").store(index, numbers, { count: options.count, saturate: true });
      return;
    }
    const whole = this.access(index, options.count ?? lanes * values.length, lanes * values.length);
    // Vectors that narrow into one vector's worth of memory stay together, so that a target can pack them at once.
    const together = lanes === 1 ? 1 : elementBytes(element) / elementBytes(this.element);
    const saturate = element !== this.element && options.saturate === true;
    for (let at = 0; at < whole.count; at += together * lanes) {
      const count = Math.min(together * lanes, whole.count - at);
      const access = { ...whole, index: whole.index.add(at), count };
      const part = values.slice(at / lanes, Math.ceil((at + count) / lanes));
      activeScope().current.statements.push({ op: "store", access, values: part, saturate });
    }
  }

  private access(index: Index, count: number, most: number): Access {
    if (!Number.isInteger(count) || count < 1 || count > most) {
      throw invalidKernel(`count must be from 1 to ${most}, got ${count}`);
    }
    return { memory: this.memory, element: this.element, index: coerce(index, "i32", 1), count };
  }
}
