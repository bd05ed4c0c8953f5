import type { Metadata } from "@kernlet/graph";
import type { Model as Instance } from "@kernlet/runtime";
import type { ModelTypes, TypedInputs, TypedOutputs } from "./stated-types.ts";

/** A loaded model. Its own inputs and outputs are those of the file's main graph. */
export interface Model<Types extends ModelTypes = ModelTypes>
  extends Instance<TypedInputs<Types>, TypedOutputs<Types>> {
  /** What the file says about itself, its inputs and its outputs, if anything. */
  readonly metadata?: Metadata;
}
