import { type Shape, type Tensor, tensor, typeOf } from "@kernlet/tensor-types";
import type { Attributes, Graph, Node, Subgraph, Value } from "./graph.ts";

/** A value that is yet to be added. Without a name, it is called `v` and its index. */
export type NewValue = Omit<Value, "name"> & { readonly name?: string };

/** What a node writes: a value that nothing writes yet, or a new one with this name and type. */
export type Output = number | NewValue;

/** Builds one subgraph, and those that it runs. Values are their indices. Nothing is checked until `checkGraph`. */
export class GraphBuilder {
  readonly values: Value[];
  readonly nodes: Node[] = [];
  readonly inputs: number[] = [];
  /** The label of the nodes that are added from now on. Without one, each has its operator's name. */
  label: string | undefined;
  /** The subgraphs from 1 on, which all builders of one graph share. */
  #callees: Subgraph[] = [];

  /** @param values Those that the subgraph starts with. They keep their indices. */
  constructor(values: readonly Value[] = []) {
    this.values = [...values];
  }

  /** Adds a value. One with `read` is a constant that is decoded only when it is needed. */
  value(value: NewValue): number {
    // A named one is kept as it is, since constants are told apart by identity.
    return (
      this.values.push(value.name === undefined ? { ...value, name: `v${this.values.length}` } : (value as Value)) - 1
    );
  }

  /** Adds the subgraph's next input. */
  input(value: NewValue): number {
    const index = this.value(value);
    this.inputs.push(index);
    return index;
  }

  /** Adds a constant. */
  constant(data: Tensor, name?: string): number {
    return this.value({ ...typeOf(data), name, read: () => data });
  }

  /** Adds an int32 constant: a scalar for a number, and by default a vector for a list. */
  ints(
    numbers: number | readonly number[],
    shape: Shape = typeof numbers === "number" ? [] : [numbers.length],
  ): number {
    return this.constant(tensor("int32", shape, [numbers].flat()));
  }

  /** Adds a node, and returns its outputs. */
  node(
    operator: string,
    inputs: Node["inputs"],
    outputs: readonly Output[],
    attributes: Attributes = {},
    subgraphs?: readonly number[],
  ): number[] {
    const written = outputs.map((output) =>
      typeof output === "number" ? output : this.value({ ...typeOf(output), name: output.name }),
    );
    const label = this.label ?? operator;
    this.nodes.push({ operator, label, inputs, outputs: written, attributes, ...(subgraphs && { subgraphs }) });
    return written;
  }

  /** Adds a node with one output, and returns that. By default it is declared with the type of the first input. */
  op(operator: string, inputs: Node["inputs"], attributes: Attributes = {}, output?: Output): number {
    return this.node(operator, inputs, [output ?? typeOf(this.values[inputs[0] as number])], attributes)[0];
  }

  /** Adds copies of a subgraph's nodes, which read `args` for its inputs, and returns the values of its results. */
  inline({ values, nodes, inputs, outputs }: Subgraph, args: readonly number[]): number[] {
    const copies = new Map(inputs.map((value, i) => [value, args[i]]));
    const copyOf = (value: number): number => {
      const copy = copies.get(value) ?? this.value(values[value]);
      copies.set(value, copy);
      return copy;
    };
    for (const node of nodes) {
      const read = node.inputs.map((value) => (value === undefined ? value : copyOf(value)));
      this.nodes.push({ ...node, inputs: read, outputs: node.outputs.map(copyOf) });
    }
    return outputs.map(copyOf);
  }

  /** Adds a subgraph for a `call`, `if` or `while` to run, and returns its index. `build` returns its outputs. */
  callee(build: (inner: GraphBuilder) => readonly number[], name?: string): number {
    const inner = new GraphBuilder();
    inner.#callees = this.#callees;
    return this.#callees.push(inner.subgraph(build(inner), name));
  }

  /** What has been built, as a subgraph. */
  subgraph(outputs: readonly number[], name = ""): Subgraph {
    return { name, values: this.values, nodes: this.nodes, inputs: this.inputs, outputs };
  }

  /** What has been built, as a graph's main subgraph. Any `subgraphs` among the `parts` follow it and its callees. */
  graph(outputs: readonly number[], parts: Partial<Graph> = {}): Graph {
    const subgraphs = [this.subgraph(outputs), ...this.#callees, ...(parts.subgraphs ?? [])];
    return { signatures: [], variables: [], initializers: [], metadata: new Map(), ...parts, subgraphs };
  }
}
