import type { Value, Variable } from "@kernlet/graph";
import {
  byteLength,
  channelQuantization,
  KernletError,
  type Tensor,
  type TensorType,
  zeros,
} from "@kernlet/tensor-types";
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

/** The type of a random operator's state: its seed, its stream and its position. */
export const GENERATOR: Value = { name: "generator", dtype: "uint64", shape: [3] };

/** Where the samples of random operators start. Each seed is a safe integer. */
export interface Seeds {
  /** The seed of every operator, whatever the file says. */
  readonly seed?: number;
  /** Without `seed`, that of the operators for which the file has none. 0 by default. */
  readonly fallbackSeed?: number;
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
    for (const [name, seed] of Object.entries(seeds)) {
      if (seed !== undefined && !Number.isSafeInteger(seed)) {
        throw new KernletError("InvalidArgument", `${name} must be a whole number of under 2^53, got ${String(seed)}`);
      }
    }
    this.#seeds = seeds;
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
    const { seed, fallbackSeed = 0 } = this.#seeds;
    const stream = this.variables.length;
    const start = seed === undefined && own.some(Boolean) ? own : [BigInt(seed ?? fallbackSeed), BigInt(stream)];
    const initial = (): Tensor => ({ dtype: "uint64", shape: GENERATOR.shape, data: BigUint64Array.of(...start, 0n) });
    const variable = { name: `generator ${stream}`, initial, initialBytes: byteLength(GENERATOR) };
    return this.handle(["generator", stream], { ...variable, kind: "tensor" });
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
