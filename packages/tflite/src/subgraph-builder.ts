import type { Intrinsic, Node, Value } from "@kernlet/graph";
import { typeOf } from "@kernlet/tensor-types";
import { damaged } from "./errors.ts";

/**
 * The values and nodes of a subgraph, as they are gathered. The file's tensors keep their indices.
 * The file updates a state tensor in place, but a value is written once. So the tensor's index holds the handle of a
 * variable, and each use is a new value that is read from it or assigned to it.
 */
export class SubgraphBuilder {
  readonly values: Value[];
  readonly nodes: Node[] = [];
  /** The tensors as the file declares them. */
  readonly tensors: readonly Value[];
  /** The declared type of each state tensor. */
  readonly #state = new Map<number, Value>();

  constructor(tensors: readonly Value[]) {
    this.tensors = tensors;
    this.values = [...tensors];
  }

  /** Adds a value, and returns its index. */
  add(value: Value): number {
    return this.values.push(value) - 1;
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
    const tensor = this.add(handle);
    this.#state.set(tensor, declared);
    return tensor;
  }

  /** The value that holds what is in `tensor` at this point. */
  read(tensor: number): number {
    const declared = this.#state.get(tensor);
    if (!declared) return tensor;
    const value = this.add(declared);
    this.#access("readVariable", [tensor], [value]);
    return value;
  }

  /** Adds a node that writes the tensors `written`, and then gives new values for the tensors `updated`. */
  addNode(node: Omit<Node, "outputs">, written: readonly number[], updated: readonly number[]): void {
    const targets = [...written, ...updated];
    const outputs = targets.map((tensor, position) => {
      if (position < written.length && !this.#state.has(tensor)) return tensor;
      const declared = this.#state.get(tensor) ?? this.tensors[tensor];
      return this.add({ name: declared.name, ...typeOf(declared) });
    });
    this.nodes.push({ ...node, outputs });
    for (const [position, tensor] of targets.entries()) {
      if (this.#state.has(tensor)) this.#access("assignVariable", [tensor, outputs[position]], []);
    }
  }

  #access(operator: Intrinsic, inputs: number[], outputs: number[]): void {
    this.nodes.push({ operator, label: operator, inputs, outputs, attributes: {} });
  }
}
