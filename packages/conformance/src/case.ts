import type { Tensor } from "@kernlet/tensor-types";

/** A model's input or output. */
export interface Named {
  readonly name: string;
  readonly tensor: Tensor;
}

/** A recorded output. A value may be `atol + rtol * |recorded|` away from it. */
export interface Expected extends Named {
  readonly atol: number;
  readonly rtol: number;
  /** A bound on the mean distance of all its values. */
  readonly meanAtol?: number;
}

/** A recorded sequence of maps, as a table with a row for each map and a column for each of `keys`. */
export interface ExpectedMaps extends Expected {
  readonly keys: readonly string[];
}

/** One call of a model, with tensors in the order of its main subgraph. */
export interface Run {
  readonly inputs: readonly Named[];
  readonly outputs: readonly Expected[];
  /** Further outputs, which the model gives as tables whose columns its metadata labels. */
  readonly maps?: readonly ExpectedMaps[];
}

/** A model and what its format's own runtime does with it. */
export interface Case {
  readonly name: string;
  readonly model: Uint8Array;
  /** The signature to run, whose names the tensors then have. */
  readonly signature?: string;
  /** Marks a reject: why loading or running the model must raise an error. */
  readonly why?: string;
  /** Its inputs or outputs are no tensors of Kernlet's, so it has no runs, and cannot pass. */
  readonly isExotic?: boolean;
  /** They execute in order on one loaded model, so state carries. */
  readonly runs: readonly Run[];
}
