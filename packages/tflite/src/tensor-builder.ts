import { GraphBuilder, type Node, type Value } from "@kernlet/graph";
import { damaged } from "./errors.ts";

/**
 * Builds a subgraph in terms of the file's tensors, which keep their indices.
 * The file updates a state tensor in place, but a value is written once. So the tensor's index holds the handle of a
 * variable, and each use is a new value that is read from it or assigned to it.
 */
export class TensorBuilder extends GraphBuilder {
  /** The tensors as the file declares them. */
  readonly tensors: readonly Value[];
  /** The declared type of each state tensor. */
  readonly #state = new Map<number, Value>();

  constructor(tensors: readonly Value[]) {
    super(tensors);
    this.tensors = tensors;
  }

  /** Puts a constant handle in the place of a tensor. */
  setHandle(tensor: number, handle: Value): void {
    if (this.values[tensor].read) throw damaged(`tensor ${tensor} is written twice`);
    this.values[tensor] = handle;
  }

  /** Keeps a tensor in the variable of `handle`. */
  setState(tensor: number, handle: Value): void {
    this.setHandle(tensor, handle);
    this.#state.set(tensor, this.tensors[tensor]);
  }

  /** Adds a state tensor that the file does not list, and returns its index. */
  addState(declared: Value, handle: Value): number {
    const tensor = this.value(handle);
    this.#state.set(tensor, declared);
    return tensor;
  }

  /** The value that holds what is in `tensor` at this point. */
  read(tensor: number): number {
    const declared = this.#state.get(tensor);
    return declared ? this.op("readVariable", [tensor], {}, declared) : tensor;
  }

  /** Adds a node that writes the tensors `written`, and then gives new values for the tensors `updated`. */
  addNode(node: Omit<Node, "outputs">, written: readonly number[], updated: readonly number[]): void {
    const targets = [...written, ...updated];
    const declared = targets.map(
      (tensor, position) => this.#state.get(tensor) ?? (position < written.length ? tensor : this.tensors[tensor]),
    );
    this.label = node.label;
    const outputs = this.node(node.operator, node.inputs, declared, node.attributes, node.subgraphs);
    this.label = undefined;
    for (const [position, tensor] of targets.entries()) {
      if (this.#state.has(tensor)) this.node("assignVariable", [tensor, outputs[position]], []);
    }
  }
}
