import { bytesOf, type Shape, type Tensor, tensor } from "@kernlet/tensor-types";
import { type Fields, writeFlatbuffer } from "./flatbuffer.ts";

/** The schema's code of each builtin, and the number of its options in their union. */
const BUILTINS = {
  ADD: [0, 11],
  CONCATENATION: [2, 10],
  CONV_2D: [3, 1],
  FULLY_CONNECTED: [9, 8],
  LOGISTIC: [14, 0],
  MUL: [18, 21],
  RESHAPE: [22, 0],
  TANH: [28, 0],
  GATHER: [36, 23],
  MEAN: [40, 27],
  SPLIT: [49, 35],
  LESS: [58, 0],
  SLICE: [65, 0],
  TRANSPOSE_CONV: [67, 49],
  SHAPE: [77, 0],
  WHILE: [119, 93],
} as const;
const TYPES = { float32: 0, int32: 2, bool: 6 } as const;
/** Room for all of a file but its weights. */
const STRUCTURE_BYTES = 2 ** 16;

type Builtin = keyof typeof BUILTINS;

/** A tensor's type, with -1 for an open size. */
export interface Declared {
  readonly dtype: keyof typeof TYPES;
  readonly shape: Shape;
}

export const floats = (...shape: number[]): Declared => ({ dtype: "float32", shape });
export const integers = (...shape: number[]): Declared => ({ dtype: "int32", shape });

/** One subgraph of a `.tflite` file. Its methods return the indices of the tensors that they add. */
export class SubgraphWriter {
  readonly tensors: (Declared & { readonly data?: Uint8Array })[] = [];
  readonly operators: Fields[] = [];
  readonly inputs: number[] = [];
  outputs: readonly number[] = [];

  input(type: Declared): number {
    this.inputs.push(this.tensors.length);
    return this.tensors.push(type) - 1;
  }

  constant(value: Tensor<"float32" | "int32">): number {
    return this.tensors.push({ dtype: value.dtype, shape: value.shape, data: bytesOf(value) }) - 1;
  }

  /** A constant int32 scalar or vector. */
  ints(values: number | readonly number[]): number {
    return this.constant(tensor("int32", typeof values === "number" ? [] : [values.length], [values].flat()));
  }

  /** An operator with one output. `options` are the fields of its table of options. */
  apply(name: Builtin, inputs: readonly number[], output: Declared, options?: Fields): number {
    return this.applyForMany(name, inputs, [output], options)[0];
  }

  applyForMany(name: Builtin, inputs: readonly number[], types: readonly Declared[], options: Fields = []): number[] {
    const outputs = types.map((type) => this.tensors.push(type) - 1);
    const [, union] = BUILTINS[name];
    const code = Object.keys(BUILTINS).indexOf(name);
    const ports = [Int32Array.from(inputs), Int32Array.from(outputs)];
    this.operators.push([code, ...ports, { byte: union }, union ? { table: options } : undefined]);
    return outputs;
  }
}

/** A `.tflite` file whose main subgraph is the first. Each tensor is named `t` and its index. */
export function writeTflite(...subgraphs: readonly SubgraphWriter[]): Uint8Array {
  const buffers: Fields[] = [[]];
  let bytes = STRUCTURE_BYTES;
  const tables = subgraphs.map(({ tensors, inputs, outputs, operators }): Fields => {
    const described = tensors.map(({ dtype, shape, data }, index): Fields => {
      bytes += data?.length ?? 0;
      const buffer = data ? buffers.push([data]) - 1 : 0;
      const signature = shape.includes(-1) ? Int32Array.from(shape) : undefined;
      const head = [Int32Array.from(shape, Math.abs), { byte: TYPES[dtype] }, buffer, `t${index}`];
      return [...head, undefined, undefined, undefined, signature, { byte: 1 }];
    });
    return [described, Int32Array.from(inputs), Int32Array.from(outputs), operators];
  });
  const codes = Object.values(BUILTINS).map(([code]): Fields => [{ byte: code }, undefined, 1, code]);
  return writeFlatbuffer([3, codes, tables, undefined, buffers], "TFL3", bytes);
}
