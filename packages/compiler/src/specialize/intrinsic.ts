import type { Node } from "@kernlet/graph";
import type { Operand, Trace } from "@kernlet/tensor-ops/authoring";
import type { Context } from "./context.ts";

/** The place in a region at which a node is being traced. */
export interface Frame {
  readonly context: Context;
  readonly trace: Trace;
  /** The present value of each state tensor. */
  state: Operand[];
}

/** An operator that needs more than its inputs: the state, or other subgraphs. */
export interface IntrinsicDefinition {
  /** As an operator names them. */
  readonly inputs: readonly string[];
  trace(frame: Frame, inputs: readonly Operand[], node: Node): readonly Operand[];
}
