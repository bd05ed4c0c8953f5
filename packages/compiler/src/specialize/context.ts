import type { FuncRegistry } from "@kernlet/func-registry";
import type { Graph, Subgraph } from "@kernlet/graph";
import type { Deferred, Program } from "@kernlet/runtime";
import type { Circumstances, Operand, OperatorDefinition, Trace } from "@kernlet/tensor-ops/steps";
import type { Shape, Tensor, TensorType } from "@kernlet/tensor-types";
import type { Slot } from "../lower/program.ts";
import type { Settings } from "../settings.ts";
import type { Naming } from "./naming.ts";
import type { StateLayout } from "./state.ts";

/** The nodes of a subgraph from `start` on, as a function. Its arguments and results are followed by the state. */
export interface Region {
  readonly subgraph: Subgraph;
  readonly start: number;
  /** The values that are known to be constants, beside the subgraph's own. */
  readonly known: ReadonlyMap<number, Operand>;
  readonly parameters: readonly number[];
  readonly results: readonly number[];
  /** What differs between the times that it is compiled, if it may be compiled more than once. */
  readonly varies?: Circumstances["varies"];
  readonly isSole?: Circumstances["isSole"];
  /** How many variants of it there have been before. Absent if it is compiled before any run. */
  readonly variants?: number;
  /** Whether users call it, and it is compiled only then. Its caches can then grow in place. */
  readonly isEntry?: boolean;
  readonly leavesTables?: Circumstances["leavesTables"];
  /** Whether it lies in a decided branch that could not be inlined. Those inside it are then not followed to any depth. */
  readonly isInCalledBranch?: boolean;
}

/** The type of a result: `null` for a variable that has no value, and `undefined` if it differs from run to run. */
export type ResultType = TensorType | null | undefined;

/** A region compiled for arguments of certain types. */
export interface Specialized {
  readonly program: Program;
  readonly types: readonly ResultType[];
}

/** Why a region is compiled only when it runs, and what is known of its arguments before then. */
export interface Deferral {
  readonly reason: string;
  /** The shapes of the first arguments, with -1 for each size that is expected to differ from run to run. */
  readonly shapes?: readonly (Shape | undefined)[];
  /** The parameters whose data, and not only their type, a variant is made for. */
  readonly byValue?: readonly number[];
  /** The elements of the first arguments that are known to hold sizes, with -1 as in `shapes`. */
  readonly lists?: readonly (Shape | undefined)[];
}

/** What the specialising of any region of one model needs. */
export interface Context extends Settings {
  readonly graph: Graph;
  readonly operators: FuncRegistry<OperatorDefinition>;
  readonly state: StateLayout;
  readonly affords: Circumstances["affords"];
  /** Compiles a region now. @param given The data of the parameters that are to count as constants, by value. */
  specialize(region: Region, args: Naming, given?: ReadonlyMap<number, Tensor>): Specialized;
  /** Traces a whole subgraph into a frame, and gives its results, unless a shape in it depends on data. */
  traceSubgraph(frame: Frame, subgraph: Subgraph, args: readonly Operand[]): Operand[] | undefined;
  /** Compiles a region when it gets arguments that none of its variants takes. */
  defer(region: Region, deferral: Deferral): Deferred;
}

/** The place in a region at which a node is being traced. */
export interface Frame {
  readonly context: Context;
  readonly trace: Trace;
  /** The present value of each state tensor. */
  state: Slot[];
  readonly region: Region;
  /** Whether its steps may yet be thrown away, as those of an inline branch or loop. */
  readonly isInline: boolean;
  /** How many inline branches and loops it lies in, without the branches that are decided while tracing. */
  readonly depth: number;
}

/** A whole subgraph as a region. */
export function regionOf(subgraph: Subgraph): Region {
  return { subgraph, start: 0, known: new Map(), parameters: subgraph.inputs, results: subgraph.outputs };
}
