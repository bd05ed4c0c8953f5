import { checkSeeds, generatorVariable, type Seeds, type Value, type Variable } from "@kernlet/graph";
import { byteLength, channelQuantization, type Tensor, type TensorType, zeros } from "@kernlet/tensor-types";
import { damaged, unsupported } from "./errors.ts";
import type { ModelFile } from "./format/model-file.ts";

/** The first value of a state tensor, as TensorFlow Lite resets it. */
export function initialState(
  file: ModelFile,
  { dtype, shape, quantization }: TensorType,
): Pick<Variable, "initial" | "initialBytes"> {
  if (dtype === "string") throw unsupported("a state tensor of strings");
  const initialBytes = byteLength({ dtype, shape });
  file.imply(initialBytes);
  const initial = (): Tensor => {
    const state = zeros(dtype, shape, quantization);
    if (state.dtype === "int8" && quantization) state.data.fill(channelQuantization(quantization, 0).zeroPoint);
    return state;
  };
  return { initial, initialBytes };
}

/** Gathers the variables and initializers that a model's subgraphs share. */
export class ModelState {
  readonly variables: Variable[] = [];
  readonly #handles = new Map<string, Value>();
  readonly #names = new Set<string>();
  readonly #initializers = new Set<number>();
  readonly #initialized = new Set<number>();
  readonly #seeds: Seeds;

  constructor(seeds: Seeds) {
    this.#seeds = checkSeeds(seeds);
  }

  /** The constant handle of the variable that `key` identifies. The first use declares it, under a unique name. */
  handle(key: readonly (string | number)[], variable: Variable): Value {
    const id = JSON.stringify(key);
    let handle = this.#handles.get(id);
    if (!handle) {
      let { name } = variable;
      while (this.#names.has(name)) name += `#${this.variables.length}`;
      this.#names.add(name);
      this.variables.push({ ...variable, name });
      handle = { name, dtype: "string", shape: [], read: () => ({ dtype: "string", shape: [], data: [name] }) };
      this.#handles.set(id, handle);
    }
    return handle;
  }

  /** The handle of a new generator, for an operator to which the file gives these seeds. Two zeros stand for none. */
  generator(own: readonly [bigint, bigint]): Value {
    const stream = this.variables.length;
    return this.handle(
      ["generator", stream],
      generatorVariable(this.#seeds, stream, own.some(Boolean) ? own : undefined),
    );
  }

  /** Notes that `subgraph` needs `initializer` to have run. */
  addInitializer(subgraph: number, initializer: number): void {
    this.#initialized.add(subgraph);
    this.#initializers.add(initializer);
    if (this.#initializers.has(subgraph) || this.#initialized.has(initializer)) {
      throw damaged("recursion between initializers: one has an initializer itself");
    }
  }

  get initializers(): number[] {
    return [...this.#initializers];
  }
}
