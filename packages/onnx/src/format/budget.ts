import { overLimit } from "../errors.ts";

const MIB = 2 ** 20;

/** About how many bytes of the heap each thing takes once it is read. */
export const COST = { node: 512, message: 128, run: 24, string: 32, number: 8 } as const;

/**
 * An account of what reading a file costs. Its size alone is no bound: a message of 2 bytes becomes an object of over
 * 100, and a function's body is read again for each call.
 */
export class Budget {
  #mostBytes: number;
  #mostSteps: number;
  #bytes = 0;
  #steps = 0;

  constructor(fileBytes: number) {
    this.#mostBytes = Math.min(64 * fileBytes + 64 * MIB, 512 * MIB);
    this.#mostSteps = 16 * fileBytes + 16 * MIB;
  }

  /** Accounts for memory. */
  spend(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > this.#mostBytes)
      throw overLimit("the size that the model's structure unfolds to", this.#mostBytes);
  }

  /** Accounts for time, in fields and numbers passed. */
  walk(steps: number): void {
    this.#steps += steps;
    if (this.#steps > this.#mostSteps) throw overLimit("the number of steps to read the model", this.#mostSteps);
  }

  /** Once the graph is made, its constants may be read any number of times. */
  lift(): void {
    this.#mostBytes = this.#mostSteps = Infinity;
  }
}
