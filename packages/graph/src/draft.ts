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
  /** The nodes that read a value, in time proportional to their number. */
  readers(value: number): Node[];
  /** The numbers in an int32 or int64 constant of up to 64 elements. */
  intsOf(value: number | undefined): number[] | undefined;
}

/** A node in a draft. */
export interface Link {
  readonly node: Node;
  /** The uses of all of its outputs, so that one with many is not searched each time that it loses a reader. */
  demand: number;
  isDropped: boolean;
}

/** A draft that keeps track of writers and readers while nodes come and go. Its `nodes` are only the newest. */
export class LinkedDraft extends GraphBuilder implements Draft {
  /** Every node that it has held, the given ones first. */
  readonly links: Link[] = [];
  readonly #writers: (Link | undefined)[] = [];
  readonly #uses: number[] = [];
  /** Filled only when it is asked for, as most rules just look back. */
  readonly #readers = new Map<number | undefined, Link[]>();
  #linksRead = 0;

  constructor({ values, nodes, outputs }: Subgraph) {
    super(values);
    this.#add(nodes);
    for (const value of outputs) this.#count(value, 1);
  }

  writer(value = -1, operator?: string): Node | undefined {
    const node = this.#writers[value]?.node;
    return operator === undefined || node?.operator === operator ? node : undefined;
  }

  soleWriter(value = -1, operator?: string): Node | undefined {
    return this.#uses[value] === 1 ? this.writer(value, operator) : undefined;
  }

  readers(value: number): Node[] {
    for (; this.#linksRead < this.links.length; this.#linksRead++) {
      const link = this.links[this.#linksRead];
      for (const input of new Set(link.node.inputs)) {
        this.#readers.get(input)?.push(link) ?? this.#readers.set(input, [link]);
      }
    }
    const present = this.#readers.get(value)?.filter(({ isDropped }) => !isDropped) ?? [];
    this.#readers.set(value, present);
    return present.map(({ node }) => node);
  }

  intsOf(value: number | undefined): number[] | undefined {
    if (value === undefined) return undefined;
    const { dtype, shape, read } = this.values[value];
    if (!read || (dtype !== "int32" && dtype !== "int64") || elementCount(shape) > MOST_INTS) return undefined;
    return Array.from(read().data as ArrayLike<number | bigint>, Number);
  }

  /** Puts `nodes` in the place of `old`, and drops those that only `old` needed. */
  replace(old: Link, nodes: readonly Node[]): Link[] {
    const added = this.#add(nodes);
    const gone = [old];
    old.isDropped = true;
    // An array's iterator also visits what is added on the way.
    for (const { node } of gone) {
      for (const value of node.inputs) {
        const writer = this.#count(value, -1);
        // A node that runs subgraphs may change the state.
        if (writer?.demand !== 0 || writer.node.subgraphs) continue;
        writer.isDropped = true;
        gone.push(writer);
      }
    }
    return added;
  }

  #add(nodes: readonly Node[]): Link[] {
    while (this.#uses.length < this.values.length) {
      this.#uses.push(0);
      this.#writers.push(undefined);
    }
    return nodes.map((node) => {
      const link = { node, demand: node.outputs.reduce((sum, value) => sum + this.#uses[value], 0), isDropped: false };
      for (const value of node.outputs) this.#writers[value] = link;
      for (const value of node.inputs) this.#count(value, 1);
      this.links.push(link);
      return link;
    });
  }

  /** Adds to the uses of a value, and returns its writer. */
  #count(value: number | undefined, change: number): Link | undefined {
    if (value === undefined) return undefined;
    const writer = this.#writers[value];
    this.#uses[value] += change;
    if (writer) writer.demand += change;
    return writer;
  }
}
