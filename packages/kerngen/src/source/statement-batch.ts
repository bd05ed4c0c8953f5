import { checkCount, checkFormatted, checkText, MAX_FORMATTED_BYTES } from "./text.ts";

const LAST_PRIORITY = 63;

/** Options of a {@link StatementBatch}. */
export interface StatementBatchOptions {
  /** The most bytes that {@link StatementBatch.addFormatted} takes at once. Default: 4095. */
  readonly maxFormattedBytes?: number;
}

/** Statements gathered in any order, to be written in order of priority by `SourceBuilder.flush`. */
export class StatementBatch {
  readonly #maxFormattedBytes: number;
  #statements: [priority: number, text: string][] = [];

  constructor({ maxFormattedBytes = MAX_FORMATTED_BYTES }: StatementBatchOptions = {}) {
    this.#maxFormattedBytes = checkCount("maxFormattedBytes", maxFormattedBytes);
  }

  /** The number of statements waiting. */
  get size(): number {
    return this.#statements.length;
  }

  /**
   * Adds a statement as it is, with no newline. Priority 0 comes out first and 63 last.
   * @throws `InvalidArgument` for any other priority than those whole numbers.
   */
  add(priority: number, text: string): this {
    this.#statements.push([checkCount("a priority", priority, LAST_PRIORITY), checkText(text)]);
    return this;
  }

  /**
   * Like {@link add}, for text filled in from values whose length is not known.
   * @throws `StatementTooLong` if it takes more than `maxFormattedBytes`.
   */
  addFormatted(priority: number, text: string): this {
    return this.add(priority, checkFormatted(text, this.#maxFormattedBytes));
  }

  /** Empties the batch and returns its statements: lowest priority number first, ties in order of arrival. */
  drain(): string[] {
    const statements = this.#statements;
    this.#statements = [];
    return statements.sort(([a], [b]) => a - b).map(([, text]) => text);
  }
}
