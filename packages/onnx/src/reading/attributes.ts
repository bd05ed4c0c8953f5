import { quote } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { ATTRIBUTE } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import type { FileGraph, FileNode } from "../format/structure.ts";

/** The numbers in the schema's `AttributeType`. */
const KINDS = { float: 1, int: 2, string: 3, tensor: 4, graph: 5, floats: 6, ints: 7, strings: 8, sparseTensor: 11 };

/** A node's attributes. Each getter gives the fallback for one that is absent, and without a fallback requires it. */
export class AttributeReader {
  readonly #attributes: FileNode["attributes"];
  /** The first opset gave many operators this hint on reusing memory. */
  readonly #read = new Set(["consumed_inputs"]);

  constructor(attributes: FileNode["attributes"]) {
    this.#attributes = attributes;
  }

  has(name: string): boolean {
    return this.#attributes.has(name);
  }

  /** Accepts attributes that make no difference to the result. */
  ignore(...names: readonly string[]): void {
    for (const name of names) this.#read.add(name);
  }

  int(name: string, fallback?: number): number {
    return this.#get(name, "int", fallback, (message) => message.integer(ATTRIBUTE.int));
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  float(name: string, fallback?: number): number {
    // A default is a float32 like any value in a file, which shows in arithmetic on float64.
    return Math.fround(this.#get(name, "float", fallback, (message) => message.floats(ATTRIBUTE.float).at(-1) ?? 0));
  }

  string(name: string, fallback?: string): string {
    return this.#get(name, "string", fallback, (message) => message.string(ATTRIBUTE.string));
  }

  /** The entry of `choices` that a string names. Any other string is refused. */
  choice<T>(name: string, choices: Readonly<Record<string, T>>, fallback?: string): T {
    const key = this.string(name, fallback);
    if (!Object.hasOwn(choices, key)) throw new Unsupported(`${name} ${key}`);
    return choices[key];
  }

  ints(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#get(name, "ints", fallback, (message) => message.integers(ATTRIBUTE.ints));
  }

  /** Like {@link ints}, for a list whose default depends on a rank. */
  maybeInts(name: string): readonly number[] | undefined {
    return this.has(name) ? this.ints(name) : undefined;
  }

  floats(name: string, fallback?: readonly number[]): readonly number[] {
    return this.#get(name, "floats", fallback, (message) => message.floats(ATTRIBUTE.floats));
  }

  strings(name: string, fallback?: readonly string[]): readonly string[] {
    return this.#get(name, "strings", fallback, (message) => message.strings(ATTRIBUTE.strings));
  }

  graph(name: string): FileGraph {
    return this.#get(name, "graph", undefined, () => this.#attributes.get(name)?.graph);
  }

  /** Refuses an attribute that nothing has asked for, since it may change what the operator means. */
  checkAllRead(): void {
    // Tools keep notes of their own under names with an underscore.
    for (const name of this.#attributes.keys()) {
      if (!this.#read.has(name) && !name.startsWith("_")) throw new Unsupported(`the attribute ${name}`);
    }
  }

  /** An attribute's own message, for what the getters above do not decode. */
  protected messageOf(name: string, kind: keyof typeof KINDS): Message {
    return this.#get(name, kind, undefined, (message) => message);
  }

  #get<T>(
    name: string,
    kind: keyof typeof KINDS,
    fallback: T | undefined,
    decode: (message: Message) => T | undefined,
  ): T {
    this.#read.add(name);
    const message = this.#attributes.get(name)?.message;
    // The oldest files give no type.
    if (message && ![0, KINDS[kind]].includes(message.integer(ATTRIBUTE.type))) {
      throw damaged(`the attribute ${quote(name)} must be of the type ${kind}`);
    }
    const value = message ? decode(message) : fallback;
    if (value === undefined) throw damaged(`the attribute ${quote(name)} is missing`);
    return value;
  }
}
