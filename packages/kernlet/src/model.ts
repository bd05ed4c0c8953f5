import type { Graph, Metadata } from "@kernlet/graph";
import type { FileFormat } from "@kernlet/graph/files";
import type { Model as Instance } from "@kernlet/runtime";
import type { GpuModel as GpuInstance } from "@kernlet/webgpu";
import type { ModelTypes, TypedInputs, TypedOutputs } from "./stated-types.ts";

/** A loaded model. Its own inputs and outputs are those of the file's main graph. */
export interface Model<Types extends ModelTypes = ModelTypes>
  extends Instance<TypedInputs<Types>, TypedOutputs<Types>> {
  /** What the file says about itself, its inputs and its outputs, if anything. */
  readonly metadata?: Metadata;
  /** Where it runs. */
  readonly device: "wasm" | "native";
}

/** A model that runs on WebGPU. */
export interface GpuModel<Types extends ModelTypes = ModelTypes>
  extends GpuInstance<TypedInputs<Types>, TypedOutputs<Types>>,
    Pick<Model, "metadata"> {
  /** Where it runs. */
  readonly device: "webgpu";
}

/** A model that has been read, and not compiled. */
export interface ModelGraph {
  readonly format: FileFormat;
  /** It reads its constants from the model's files, so bytes that were given must not change while it is in use. */
  readonly graph: Graph;
  readonly metadata: Metadata | undefined;
  /** The size of the model's file and its external data. */
  readonly fileBytes: number;
  /** Closes the files now instead of when the graph is dropped. */
  dispose(): void;
  [Symbol.dispose](): void;
}
