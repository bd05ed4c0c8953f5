import type { ReadTensor, Shape, Tensor, TensorType } from "@kernlet/tensor-types";

/**
 * A tensor that a subgraph takes, holds or computes. Only an input's or a constant's shape can be relied on: the
 * others are as the file declares them, and the compiler infers its own. -1 marks a dynamic dimension.
 */
export interface Value extends TensorType {
  readonly name: string;
  /** A constant's data. A reader may decode it anew on each call, so that it is not held in memory twice. */
  readonly read?: ReadTensor;
  /** For an input with dynamic dimensions, one shape that the model is known to accept. */
  readonly exampleShape?: Shape;
  /** For an input that is declared as a scalar, whether it may have any shape. */
  readonly anyRank?: boolean;
  /** For an output of scores, the class that each position along its last axis stands for. */
  readonly labels?: readonly string[];
  /** For an input or output, what the file calls each dimension. One that has no name is `""`. */
  readonly dimensionNames?: readonly string[];
}

/** The options of an operator, under the names that the operator gives them. */
export type Attributes = Readonly<Record<string, unknown>>;

/** One use of an operator. */
export interface Node {
  /** The name of an operator in `@kernlet/tensor-ops`, an {@link Intrinsic}, or `custom:` and a custom operator's name. */
  readonly operator: string;
  /** What the file calls the operator, for messages and reports. */
  readonly label: string;
  /** Indices into the subgraph's values. An optional input that is left out is `undefined`. */
  readonly inputs: readonly (number | undefined)[];
  readonly outputs: readonly number[];
  readonly attributes: Attributes;
  /** The subgraphs that a `call`, `if` or `while` runs. */
  readonly subgraphs?: readonly number[];
}

/**
 * Operators for control flow and state, which the compiler carries out itself.
 * A handle is a scalar string tensor that holds the name of one of the graph's variables.
 *
 * | Operator | Inputs | Outputs | Subgraphs |
 * | --- | --- | --- | --- |
 * | `call` | arguments | results | callee |
 * | `if` | condition, arguments | results | then, else |
 * | `while` | first values | last values | condition, body |
 * | `readVariable` | handle | value | |
 * | `assignVariable` | handle, value | | |
 * | `importTable` | handle, keys, values | | |
 * | `findInTable` | handle, keys to find, default value | values | |
 * | `tableSize` | handle | size | |
 */
export type Intrinsic =
  "call" | "if" | "while" | "readVariable" | "assignVariable" | "importTable" | "findInTable" | "tableSize";

/** A function from tensors to tensors. Nodes are in running order, and each value is written at most once. */
export interface Subgraph {
  readonly name: string;
  readonly values: readonly Value[];
  readonly nodes: readonly Node[];
  readonly inputs: readonly number[];
  readonly outputs: readonly number[];
}

/** A value of a subgraph under the name by which users know it. */
export interface Port {
  readonly name: string;
  readonly value: number;
}

/** A named way into the graph. Its inputs cover all of the subgraph's. */
export interface Signature {
  readonly name: string;
  readonly subgraph: number;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
}

/** State that lasts from one run to the next: a tensor, or a hash table. */
export interface Variable {
  readonly name: string;
  readonly kind: "tensor" | "table";
  /** Without a first value, the variable must be assigned or imported before it is read. */
  readonly initial?: () => Tensor;
  /** The size of the first value, so that it can be refused before it is made. */
  readonly initialBytes?: number;
}

/** A whole model. Subgraph 0 is the main one. */
export interface Graph {
  readonly subgraphs: readonly Subgraph[];
  readonly signatures: readonly Signature[];
  readonly variables: readonly Variable[];
  /** Subgraphs without inputs that set variables up. They run once, in order, before anything else. */
  readonly initializers: readonly number[];
  /** Named blocks of bytes that came with the model. */
  readonly metadata: ReadonlyMap<string, Uint8Array>;
  /** How often the file uses each of its own operators, where it has not become one node for each. */
  readonly operatorCounts?: ReadonlyMap<string, number>;
}
