import { elementCount } from "@kernlet/tensor-types";
import { GraphBuilder } from "./builder.ts";
import type { Node, Subgraph } from "./graph.ts";

/** More than any list of sizes or paddings has. It keeps a rule from decoding weights at every node. */
const MOST_INTS = 64;

/** A subgraph as a rule sees it: what it can ask, and a builder for the nodes that replace the one at hand. */
export interface Draft extends Pick<GraphBuilder, "label" | "value" | "constant" | "ints" | "node" | "op" | "inline"> {
  readonly values: Subgraph["values"];
  /** The node that writes a value, if there is one and it has this `operator`, where that is given. */
  writer(value: number | undefined, operator?: string): Node | undefined;
  /** The same, if the value is no output of the subgraph and is read just once. */
  soleWriter(value: number | undefined, operator?: string): Node | undefined;
  /** The nodes that read a value. */
  readers(value: number): ReadonlySet<Node>;
  /** The numbers in an int32 or int64 constant of up to 64 elements. */
  intsOf(value: number | undefined): number[] | undefined;
}

/** A draft that keeps track of writers and readers while nodes come and go. Its `nodes` are only the newest. */
export class LinkedDraft extends GraphBuilder implements Draft {
  /** The nodes that nothing needs any more. */
  readonly dropped = new Set<Node>();
  readonly #writers = new Map<number | undefined, Node>();
  readonly #readers = new Map<number, Set<Node>>();
  readonly #uses = new Map<number | undefined, number>();
  /** The uses of all of a node's outputs, so that one with many is not searched each time that it loses a reader. */
  readonly #demand = new Map<Node, number>();

  constructor({ values, nodes, outputs }: Subgraph) {
    super(values);
    for (const node of nodes) this.#link(node);
    for (const value of outputs) this.#count(value, 1);
  }

  writer(value: number | undefined, operator?: string): Node | undefined {
    const node = this.#writers.get(value);
    return operator === undefined || node?.operator === operator ? node : undefined;
  }

  soleWriter(value: number | undefined, operator?: string): Node | undefined {
    return this.#uses.get(value) === 1 ? this.writer(value, operator) : undefined;
  }

  readers(value: number): Set<Node> {
    const readers = this.#readers.get(value) ?? new Set();
    this.#readers.set(value, readers);
    return readers;
  }

  intsOf(value: number | undefined): number[] | undefined {
    if (value === undefined) return undefined;
    const { dtype, shape, read } = this.values[value];
    if (!read || (dtype !== "int32" && dtype !== "int64") || elementCount(shape) > MOST_INTS) return undefined;
    return Array.from(read().data as ArrayLike<number | bigint>, Number);
  }

  /** Puts `nodes` in the place of `old`, and drops those that only `old` needed. */
  replace(old: Node, nodes: readonly Node[]): void {
    for (const node of nodes) this.#link(node);
    // A set's iterator also visits what is added on the way.
    const gone = new Set([old]);
    for (const node of gone) {
      this.dropped.add(node);
      for (const value of node.inputs) {
        if (value === undefined) continue;
        this.readers(value).delete(node);
        this.#count(value, -1);
        const writer = this.#writers.get(value);
        // A node that runs subgraphs may change the state.
        if (writer && !writer.subgraphs && this.#demand.get(writer) === 0) gone.add(writer);
      }
    }
  }

  #link(node: Node): void {
    for (const value of node.outputs) this.#writers.set(value, node);
    this.#demand.set(
      node,
      node.outputs.reduce((sum, value) => sum + (this.#uses.get(value) ?? 0), 0),
    );
    for (const value of node.inputs) {
      if (value === undefined) continue;
      this.readers(value).add(node);
      this.#count(value, 1);
    }
  }

  #count(value: number, change: number): void {
    this.#uses.set(value, (this.#uses.get(value) ?? 0) + change);
    const writer = this.#writers.get(value);
    if (writer) this.#demand.set(writer, (this.#demand.get(writer) ?? 0) + change);
  }
}
