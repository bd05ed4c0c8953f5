import type { Metadata } from "@kernlet/graph";
import type { Model as Instance } from "@kernlet/runtime";

/** A loaded model. Its own inputs and outputs are those of the file's main graph. */
export interface Model extends Instance {
  /** What the file says about itself, its inputs and its outputs, if anything. */
  readonly metadata?: Metadata;
}
