import type { Attributes, Value, Variable } from "@kernlet/graph";
import type { Tensor } from "@kernlet/tensor-types";
import type { Table } from "../format/flatbuffer.ts";

/** What a row can see of an operator in the file, besides its options table, and what it can add to the graph. */
export interface Source {
  /** The declared types of the inputs, in the file's order. One that is left out is `undefined`. */
  readonly inputs: readonly (Value | undefined)[];
  readonly outputs: readonly Value[];
  /** Tensors that only carry the quantization of the operator's inner steps. */
  readonly intermediates: readonly Value[];
  /** A custom operator's options, as they are. */
  readonly customOptions: Uint8Array;
  /** A number or boolean (as 0 or 1) from custom options that are a flexbuffer map. */
  customNumber(key: string): number | undefined;
  /** Makes the only output a handle of the variable that `key` identifies. */
  declare(key: readonly (string | number)[], variable: Variable): void;
  /** Has a subgraph run once before anything else. */
  initializeWith(subgraph: number): void;
}

type Reader<T> = (options: Table, source: Source) => T;

/** Where a node's input comes from: a position among the file's inputs, a new constant, or nowhere. */
export type InputSource = number | Tensor | undefined;

interface OptionsType {
  /** The options table's number in the schema's `BuiltinOptions`. Any other table counts as all defaults. */
  readonly options?: number;
  /** The same, for a table in `BuiltinOptions2`. */
  readonly options2?: number;
}

/** How an operator of the file becomes a node. A reader refuses an option by throwing `unsupported(what)`. */
export interface NodeRow extends OptionsType {
  readonly operator: string | Reader<string>;
  readonly attributes?: Reader<Attributes>;
  /** The node's inputs, if they are not the file's in their order. */
  readonly inputs?: Reader<readonly InputSource[]>;
  /** A plainer operator, with no attributes, that takes its place wherever `inputs` gives a list. */
  readonly preferred?: { readonly operator: string; readonly inputs: Reader<readonly InputSource[] | undefined> };
  readonly subgraphs?: Reader<readonly number[]>;
  /** Whether, if the first input is float32, any uint8 input holds signed bytes. Early converters had no int8. */
  readonly signedWeights?: boolean;
  /**
   * The positions, among the node's inputs and in rising order, of the state that the operator updates.
   * The node gives the new value of each as one more output, after its own.
   */
  readonly state?: Reader<readonly number[]>;
  /** The file's seeds for an operator that draws samples. The node gets a generator as its last input, and as state. */
  readonly seeds?: Reader<readonly [bigint, bigint]>;
}

/** An operator of the file that only declares something, and leaves no node. */
export interface DeclarationRow extends OptionsType {
  readonly declares: Reader<void>;
}

export type Row = NodeRow | DeclarationRow;

/** Rows by the builtin's name in the schema, or by `custom:` and a custom operator's name. */
export type Rows = Readonly<Record<string, Row>>;
