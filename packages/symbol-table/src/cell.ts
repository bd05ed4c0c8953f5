import { KernletError } from "@kernlet/tensor-types";
import { admitValue, type Kind, type KindInput, type KindValues } from "./kinds.ts";

/** A mutable box for one value and its kind, unset at first. Everyone who holds the cell sees each change. */
export class Cell {
  #kind: Kind | undefined;
  #value: unknown;

  /** The kind of the present value, or `undefined` if the cell is unset. */
  get kind(): Kind | undefined {
    return this.#kind;
  }

  /**
   * Replaces the value, and the kind with it. Shapes and lists are copied; tensors, maps and functions are shared.
   * @throws `TypeMismatch` if the value is not of that kind; `InvalidType` for an unknown kind.
   */
  set<K extends Kind>(kind: K, value: KindInput<K>): this {
    this.#value = admitValue(kind, value);
    this.#kind = kind;
    return this;
  }

  /**
   * The present value.
   * @throws `TypeMismatch` if the cell is unset or of another kind, even a narrower one.
   */
  get<K extends Kind>(kind: K): KindValues[K] {
    if (!kind || kind !== this.#kind) {
      throw new KernletError("TypeMismatch", `the cell is ${this.#kind ?? "unset"}, not ${kind}`);
    }
    return this.#value as KindValues[K];
  }

  /** Makes the cell unset and lets go of its value. */
  clear(): void {
    this.#kind = undefined;
    this.#value = undefined;
  }
}
