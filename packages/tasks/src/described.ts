import type { Metadata } from "@kernlet/graph";
import type { TensorInfo } from "@kernlet/runtime";

/** What the helpers need to know of a model. */
export interface DescribedModel {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly metadata?: Pick<Metadata, "inputs" | "outputs" | "properties">;
}
