import { KernletError, quote } from "@kernlet/tensor-types";
import { checkName } from "./names.ts";
import { type AnyFunction, type NameIn, ReadonlyFuncRegistry } from "./readonly-registry.ts";

/** Options of {@link FuncRegistry.set}. */
export interface SetOptions {
  /** Replace the function if the name is taken. Default: `false`. */
  readonly override?: boolean;
}

/** A registry in which each name of `S` has its own signature. */
export type TypedFuncRegistry<S> = FuncRegistry<S[keyof S], S>;

/**
 * An ordered table of functions that grows. Entries are never removed or moved, so an index stays valid.
 * @typeParam F The type of every function.
 * @typeParam S The type of the function under each name, where they differ: see {@link FuncRegistry.typed}.
 */
export class FuncRegistry<
  F = AnyFunction,
  S extends Record<keyof S, F> = Record<string, F>,
> extends ReadonlyFuncRegistry<F, S> {
  /**
   * Starts with `entries`, or empty.
   * @throws `InvalidName` or `AlreadyDefined`.
   */
  constructor(entries: Iterable<readonly [name: string, fn: F]> = []) {
    super();
    for (const [name, fn] of entries) this.set(name as NameIn<S>, fn as S[NameIn<S>]);
  }

  /**
   * A registry of `entries`: pairs, a `Map` or another registry.
   * @throws `InvalidName` or `AlreadyDefined`.
   */
  static from<F>(entries: Iterable<readonly [name: string, fn: F]>): FuncRegistry<F> {
    return new FuncRegistry(entries);
  }

  /** A registry whose `get` and `set` know each name's own signature, from `S` or from the `functions` given. */
  static typed<S extends object>(functions?: S): TypedFuncRegistry<S> {
    return new FuncRegistry<S[keyof S], S>(Object.entries(functions ?? {}));
  }

  /**
   * Appends a function, or with `override` replaces one in its place. Returns its index.
   * @throws `InvalidName` if the name is empty, holds NUL or is not well-formed Unicode; `AlreadyDefined`.
   */
  set<N extends NameIn<S>>(name: N, fn: S[N], { override }: SetOptions = {}): number {
    checkName(name);
    const known = this.indexOf(name);
    if (known >= 0 && !override) throw new KernletError("AlreadyDefined", `${quote(name)} is already defined`);
    const index = known < 0 ? this.size : known;
    this.store(index, name, fn);
    return index;
  }
}
