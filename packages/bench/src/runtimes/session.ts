import type { Tensor } from "@kernlet/tensor-types";
import type { Slicer } from "../speed/timing.ts";

/** A model loaded in some runtime. Tensors are in the order of the main subgraph. */
export interface Session {
  /** The runtime and its build, for reports. */
  readonly label: string;
  /** How many threads it got, which may be fewer than were asked for. */
  readonly threads: number;
  readonly outputNames: readonly string[];
  /** Copies the inputs in, runs the model and copies the outputs out. */
  run(inputs: readonly Tensor[]): Tensor[] | Promise<Tensor[]>;
  /** Times runs on those inputs, where calling `run` again and again will not do. */
  slicer?(inputs: readonly Tensor[]): Slicer;
  /** Puts the model's state back, where the runtime can. */
  reset?(): void;
  dispose(): void;
}

/** Loads a model's file in one runtime. */
export type Runtime = (model: Uint8Array, threads: number) => Promise<Session>;

/** The runtime that Kernlet is compared with, for each format. */
export const PEERS = { tflite: "LiteRT.js", onnx: "onnxruntime-web" } as const;

/** The peers that run as native code. */
export const NATIVE_PEERS = { tflite: "LiteRT", onnx: "onnxruntime-node" } as const;

/** A format of model files. */
export type Format = keyof typeof PEERS;
