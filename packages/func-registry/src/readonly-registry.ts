import { KernletError, quote } from "@kernlet/tensor-types";
import { checkName } from "./names.ts";

/** A function of any signature. It is typed as a method so that every function fits and it can still be called. */
export type AnyFunction = { call(...args: unknown[]): unknown }["call"];

/** The names that the signatures `S` declare. */
export type NameIn<S> = keyof S & string;

/**
 * An ordered table of functions that cannot be changed, with constant-time lookup by name and by index.
 * @typeParam F The type of every function.
 * @typeParam S The type of the function under each name, where they differ.
 */
export class ReadonlyFuncRegistry<F = AnyFunction, S extends Record<keyof S, F> = Record<string, F>>
  implements Iterable<[name: string, fn: F]>
{
  readonly #names: string[] = [];
  readonly #functions: F[] = [];
  readonly #indices = new Map<string, number>();

  /**
   * Copies `entries`, which may be another registry. A repeated name keeps both entries and finds the first.
   * @throws `InvalidName` if a name is empty, holds NUL or is not well-formed Unicode.
   */
  constructor(entries: Iterable<readonly [name: string, fn: F]> = []) {
    for (const [name, fn] of entries) {
      checkName(name);
      this.store(this.size, name, fn);
    }
  }

  /** The number of entries. */
  get size(): number {
    return this.#names.length;
  }

  /** Whether an entry has this name. */
  has(name: string): boolean {
    return this.#indices.has(name);
  }

  /** The index of the first entry with this name, or -1. */
  indexOf(name: string): number {
    return this.#indices.get(name) ?? -1;
  }

  /**
   * The index of the first entry with this name. It never changes, so it can be kept.
   * @throws `NameNotFound`.
   */
  lookup(name: string): number {
    const index = this.indexOf(name);
    if (index < 0) throw new KernletError("NameNotFound", `no function is named ${quote(String(name))}`);
    return index;
  }

  /**
   * The function with this name, or at this index.
   * @throws `NameNotFound` or `IndexInvalid`.
   */
  get<N extends NameIn<S>>(name: N): S[N];
  get(nameOrIndex: NameIn<S> | number): F;
  get(key: string | number): F {
    return this.#functions[typeof key === "string" ? this.lookup(key) : this.#checkIndex(key)];
  }

  /** The function with this name, or `undefined`. */
  find<N extends NameIn<S>>(name: N): S[N] | undefined;
  find(name: string): F | undefined;
  find(name: string): F | undefined {
    const index = this.indexOf(name);
    return index < 0 ? undefined : this.#functions[index];
  }

  /**
   * The name of the entry at this index.
   * @throws `IndexInvalid`.
   */
  nameAt(index: number): string {
    return this.#names[this.#checkIndex(index)];
  }

  /** The names, in order of index. */
  names(): string[] {
    return [...this.#names];
  }

  /** Each name with its function, in order of index. */
  *[Symbol.iterator](): IterableIterator<[name: string, fn: F]> {
    for (let index = 0; index < this.size; index++) yield [this.#names[index], this.#functions[index]];
  }

  /** Replaces the entry at `index`, or appends one if `index` is `size`. */
  protected store(index: number, name: string, fn: F): void {
    if (!this.has(name)) this.#indices.set(name, index);
    this.#names[index] = name;
    this.#functions[index] = fn;
  }

  #checkIndex(index: number): number {
    if (Number.isInteger(index) && index >= 0 && index < this.size) return index;
    throw new KernletError("IndexInvalid", `no function has index ${String(index)}: there are ${this.size}`);
  }
}
