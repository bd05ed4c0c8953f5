import type { FuncRegistry } from "@kernlet/func-registry";
import type { Graph, Subgraph } from "@kernlet/graph";
import type { Callee, Program } from "@kernlet/runtime";
import type { Operand, OperatorDefinition } from "@kernlet/tensor-ops/authoring";
import type { TensorType } from "@kernlet/tensor-types";
import type { Settings } from "../settings.ts";
import type { StateLayout } from "./state.ts";

/** The nodes of a subgraph from `start` on, as a function. Its arguments and results are followed by the state. */
export interface Region {
  readonly subgraph: Subgraph;
  readonly start: number;
  /** The values that are known to be constants, beside the subgraph's own. */
  readonly known: ReadonlyMap<number, Operand>;
  readonly parameters: readonly number[];
  readonly results: readonly number[];
}

/** A region compiled for arguments of certain types. */
export interface Specialized {
  readonly program: Program;
  /** The type of each result, where it does not depend on data. */
  readonly types: readonly (TensorType | undefined)[];
}

/** What the specialising of any region of one model needs. */
export interface Context extends Settings {
  readonly graph: Graph;
  readonly operators: FuncRegistry<OperatorDefinition>;
  readonly state: StateLayout;
  /** Compiles a region now. */
  specialize(region: Region, args: readonly TensorType[]): Specialized;
  /** Compiles a region whenever it gets arguments of new shapes. */
  defer(region: Region, reason: string): Callee;
}

/** A whole subgraph as a region. */
export function regionOf(subgraph: Subgraph): Region {
  return { subgraph, start: 0, known: new Map(), parameters: subgraph.inputs, results: subgraph.outputs };
}
