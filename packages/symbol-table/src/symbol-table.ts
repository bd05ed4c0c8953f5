import { KernletError, quote } from "@kernlet/tensor-types";
import { Cell } from "./cell.ts";
import type { Kind, KindInput, KindValues } from "./kinds.ts";

/** Binds names to cells. Any string is a name, and a name is never unbound. */
export class SymbolTable implements Iterable<[name: string, cell: Cell]> {
  /** The enclosing scope, searched for a name that is not bound here. */
  readonly parent: SymbolTable | undefined;
  readonly #cells = new Map<string, Cell>();

  constructor(parent?: SymbolTable) {
    this.parent = parent;
  }

  /** The number of names bound here, without the parent's. */
  get size(): number {
    return this.#cells.size;
  }

  /**
   * Binds `name` to `cell`, which other names and tables may share, or to a new unset cell. Returns the cell.
   * @throws `DuplicateSymbol` if the name is bound here. A parent's name is shadowed.
   */
  register(name: string, cell?: Cell): Cell;
  /**
   * Binds `name` to a new cell that holds `value`. Returns the cell.
   * @throws `DuplicateSymbol` if the name is bound here; `TypeMismatch` if the value is not of that kind.
   */
  register<K extends Kind>(name: string, kind: K, value: KindInput<K>): Cell;
  register(name: string, cellOrKind: Cell | Kind = new Cell(), value?: KindInput<Kind>): Cell {
    if (typeof name !== "string") throw new KernletError("InvalidName", `a name is a string, got ${typeof name}`);
    if (this.hasOwn(name)) throw new KernletError("DuplicateSymbol", `${quote(name)} is already bound`);
    const cell = cellOrKind instanceof Cell ? cellOrKind : new Cell().set(cellOrKind, value as KindInput<Kind>);
    this.#cells.set(name, cell);
    return cell;
  }

  /** Whether `name` is bound here, whatever the parent binds. */
  hasOwn(name: string): boolean {
    return this.#cells.has(name);
  }

  /** The cell of `name` in the nearest scope that binds it, or `undefined`. */
  find(name: string): Cell | undefined {
    for (let scope: SymbolTable | undefined = this; scope; scope = scope.parent) {
      const cell = scope.#cells.get(name);
      if (cell) return cell;
    }
    return undefined;
  }

  /**
   * The present value of `name` in the nearest scope that binds it.
   * @throws `UnknownSymbol` if none does; `TypeMismatch` if its cell is unset or of another kind.
   */
  get<K extends Kind>(name: string, kind: K): KindValues[K] {
    const cell = this.find(name);
    if (!cell) throw new KernletError("UnknownSymbol", `${quote(String(name))} is not bound`);
    if (cell.kind !== kind) {
      throw new KernletError("TypeMismatch", `${quote(name)} is ${cell.kind ?? "unset"}, not ${kind}`);
    }
    return cell.get(kind);
  }

  /** The names bound here with their cells, in order of binding. */
  [Symbol.iterator](): IterableIterator<[name: string, cell: Cell]> {
    return this.#cells.entries();
  }
}
