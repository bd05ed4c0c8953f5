import { KernletError, quote } from "@kernlet/tensor-types";
import type { StatementBatch } from "./statement-batch.ts";
import {
  checkCount,
  checkFormatted,
  checkText,
  declaredName,
  indentAll,
  indentRest,
  MAX_FORMATTED_BYTES,
  utf8Length,
} from "./text.ts";

/** Options of a {@link SourceBuilder}. Each limit may be `Infinity`. */
export interface SourceBuilderOptions {
  /** Whether to indent. Default: `true`. */
  readonly format?: boolean;
  /** The most UTF-8 bytes of text in all. Default: no limit. */
  readonly limit?: number;
  /** Count bytes but keep no text, and ignore `limit`. Default: `false`. */
  readonly measure?: boolean;
  /** Spaces for each level, up to 256. Default: 4. */
  readonly indentWidth?: number;
  /** How deep branches may nest. Default: 10. */
  readonly maxDepth?: number;
  /** The most bytes that {@link SourceBuilder.writeFormatted} takes at once. Default: 4095. */
  readonly maxFormattedBytes?: number;
}

/** Writes the inside of a block. It must close whatever it opens. */
export type BlockWriter = (source: SourceBuilder) => void;

const WIDEST_INDENT = 256;
/** `syncDepth` reaches at least this far, even where branches may not. */
const SYNC_DEPTH = 16;

/**
 * Accumulates source text in a language with braces, keeping its indentation and nesting right.
 *
 * Each step appends all of its text or none. `BadNesting`, `BadDeclaration` and `Overflow` leave the builder
 * {@link failed}: from then on every step that would write throws `Failed`, until {@link reset}.
 */
export class SourceBuilder {
  readonly #limit: number;
  readonly #measure: boolean;
  readonly #indentWidth: number;
  readonly #maxDepth: number;
  readonly #maxFormattedBytes: number;
  // Engines join strings lazily, so appending to one takes linear time in all.
  #text = "";
  #size = 0;
  #depth = 0;
  #failure: KernletError | undefined;
  #lastFunctionName: string | undefined;
  #declarationCount = 0;

  /** @throws `InvalidArgument` if a number is negative or not whole. */
  constructor({
    format = true,
    limit,
    measure = false,
    indentWidth = 4,
    maxDepth = 10,
    maxFormattedBytes = MAX_FORMATTED_BYTES,
  }: SourceBuilderOptions = {}) {
    this.#measure = measure;
    this.#limit = measure ? Infinity : checkCount("limit", limit ?? Infinity);
    this.#indentWidth = format ? checkCount("indentWidth", indentWidth, WIDEST_INDENT) : 0;
    this.#maxDepth = checkCount("maxDepth", maxDepth);
    this.#maxFormattedBytes = checkCount("maxFormattedBytes", maxFormattedBytes);
  }

  /** The source so far. Always empty when measuring. */
  get text(): string {
    return this.#text;
  }

  /** The UTF-8 bytes written, or measured, so far. */
  get size(): number {
    return this.#size;
  }

  /** How many blocks are open. */
  get depth(): number {
    return this.#depth;
  }

  /** Whether an error has left the source incomplete. */
  get failed(): boolean {
    return this.#failure !== undefined;
  }

  /** The name in the latest declaration, if there was one. */
  get lastFunctionName(): string | undefined {
    return this.#lastFunctionName;
  }

  /** How many declarations this builder has ever taken. {@link reset} leaves it alone. */
  get declarationCount(): number {
    return this.#declarationCount;
  }

  /** Starts again with no text, under the same options. */
  reset(): this {
    this.#text = "";
    this.#size = 0;
    this.#depth = 0;
    this.#failure = undefined;
    this.#lastFunctionName = undefined;
    return this;
  }

  /** Appends `text`, indenting each line that is not empty. It adds no newline. */
  write(text: string): this {
    this.#checkUsable();
    return this.#append(indentAll(checkText(text), this.#indent()));
  }

  /** Like {@link write}, with a newline at the end. */
  line(text: string): this {
    this.#checkUsable();
    return this.write(`${checkText(text)}\n`);
  }

  /**
   * Like {@link write}, for text filled in from values whose length is not known.
   * @throws `StatementTooLong` if it takes more than `maxFormattedBytes`.
   */
  writeFormatted(text: string): this {
    this.#checkUsable();
    return this.write(checkFormatted(text, this.#maxFormattedBytes));
  }

  /** Appends a newline. */
  blankLine(): this {
    return this.write("\n");
  }

  /** Writes a batch's statements in order of priority, all or none. It empties the batch even if it throws. */
  flush(batch: StatementBatch): this {
    const statements = batch.drain();
    this.#checkUsable();
    const indent = this.#indent();
    return this.#append(statements.map((text) => indentAll(text, indent)).join(""));
  }

  /** Writes a whole function: the declaration on a line of its own, then `body` in braces. */
  function(declaration: string, body: BlockWriter): this {
    this.declareFunction(declaration);
    if (!declaration.endsWith("\n")) this.blankLine();
    return this.beginBody().#fill(body).endBody();
  }

  /** Writes a whole branch or loop: `header {`, then `body`, then `}` or `} trailer;`. A `null` header is left out. */
  branch(header: string | null, body: BlockWriter, trailer?: string): this {
    return this.beginBranch(header).#fill(body).endBranch(trailer);
  }

  /**
   * Appends a declaration as it is, and remembers the name that stands just before its first `(`.
   * @throws `BadNesting` inside a block; `BadDeclaration` if there is no name.
   */
  declareFunction(declaration: string): this {
    this.#checkDepth(this.#depth === 0, "declare a function");
    const name = declaredName(checkText(declaration));
    if (!name) this.#fail("BadDeclaration", `no name stands just before a "(" in ${quote(declaration)}`);
    this.#append(declaration);
    this.#lastFunctionName = name;
    this.#declarationCount++;
    return this;
  }

  /**
   * Opens a function's body.
   * @throws `BadNesting` inside a block.
   */
  beginBody(): this {
    this.#checkDepth(this.#depth === 0, "begin a function body");
    return this.#append("{\n", 1);
  }

  /**
   * Closes a function's body.
   * @throws `BadNesting` unless just one block is open.
   */
  endBody(): this {
    this.#checkDepth(this.#depth === 1, "end a function body");
    return this.#append("}\n", -1);
  }

  /**
   * Opens a block with `header {`, or with a bare `{`.
   * @throws `BadNesting` at `maxDepth` or deeper.
   */
  beginBranch(header: string | null = null): this {
    this.#checkDepth(this.#depth < this.#maxDepth, "begin a branch");
    const indent = this.#indent();
    return this.#append(header === null ? `${indent}{\n` : `${indentAll(checkText(header), indent)} {\n`, 1);
  }

  /**
   * Closes a block with `}`, or with `} trailer;` as a `do` loop needs.
   * @throws `BadNesting` if none is open.
   */
  endBranch(trailer: string | null = null): this {
    this.#checkDepth(this.#depth > 0, "end a branch");
    const indent = this.#indent(this.#depth - 1);
    const ending = trailer === null ? "" : ` ${indentRest(checkText(trailer), indent)};`;
    return this.#append(`${indent}}${ending}\n`, -1);
  }

  /**
   * Takes the depth of `from`, plus `extra`, to write a fragment that will be pasted there. Either may have failed.
   * @throws `InvalidArgument` if `extra` is negative, or the sum is above both 16 and `maxDepth`.
   */
  syncDepth(from: SourceBuilder, extra: number = 0): this {
    const depth = from.depth + checkCount("extra", extra, Number.MAX_SAFE_INTEGER);
    this.#depth = checkCount("the synced depth", depth, Math.max(SYNC_DEPTH, this.#maxDepth));
    return this;
  }

  /** The same as {@link text}. */
  toString(): string {
    return this.#text;
  }

  #indent(depth: number = this.#depth): string {
    return " ".repeat(this.#indentWidth * depth);
  }

  #fill(body: BlockWriter): this {
    const depth = this.#depth;
    body(this);
    this.#checkDepth(this.#depth === depth, `close the block of depth ${depth}`);
    return this;
  }

  #append(text: string, depthChange: number = 0): this {
    const size = this.#size + utf8Length(text);
    if (size > this.#limit) this.#fail("Overflow", `the source would take ${size} bytes; the limit is ${this.#limit}`);
    if (!this.#measure) this.#text += text;
    this.#size = size;
    this.#depth += depthChange;
    return this;
  }

  #checkUsable(): void {
    const cause = this.#failure;
    if (cause) throw new KernletError("Failed", `the source builder failed earlier: ${cause.message}`, { cause });
  }

  #checkDepth(isAllowed: boolean, action: string): void {
    this.#checkUsable();
    if (!isAllowed) this.#fail("BadNesting", `cannot ${action} at depth ${this.#depth}`);
  }

  #fail(code: string, message: string): never {
    this.#failure = new KernletError(code, message);
    throw this.#failure;
  }
}
