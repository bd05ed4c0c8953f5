import type { Node } from "@kernlet/graph";
import type { Operand } from "@kernlet/tensor-ops/steps";
import type { Frame } from "./context.ts";

/** An operator that needs more than its inputs: the state, or other subgraphs. */
export interface IntrinsicDefinition {
  /** As an operator names them. */
  readonly inputs: readonly string[];
  trace(frame: Frame, inputs: readonly Operand[], node: Node): readonly Operand[];
}
