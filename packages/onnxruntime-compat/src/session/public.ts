import { classes } from "../classes.ts";
import type { OnnxValue, Tensor } from "../tensor/public.ts";
import type * as settings from "./settings.ts";

/** The types within {@link InferenceSession}. */
export declare namespace InferenceSession {
  type OnnxValueMapType = { readonly [name: string]: OnnxValue };
  type NullableOnnxValueMapType = { readonly [name: string]: OnnxValue | null };
  type FeedsType = OnnxValueMapType;
  /** The outputs that are wanted: their names, or for each a tensor to write it into, or `null` for a new one. */
  type FetchesType = readonly string[] | NullableOnnxValueMapType;
  type ReturnType = OnnxValueMapType;
  interface SessionOptions extends settings.SessionOptions {}
  interface RunOptions extends settings.RunOptions {}
  interface ExecutionProviderOption extends settings.ExecutionProviderOption {}
  type ExecutionProviderConfig = settings.ExecutionProviderConfig;
  type ExecutionProviderName = string;
  interface ValueMetadataBase {
    readonly name: string;
  }
  interface TensorValueMetadata extends ValueMetadataBase {
    readonly isTensor: true;
    readonly type: Tensor.Type;
    /** An open dimension is its name, which may be `""`. */
    readonly shape: readonly (number | string)[];
  }
  /** No model that Kernlet loads has one. */
  interface NonTensorValueMetadata extends ValueMetadataBase {
    readonly isTensor: false;
  }
  type ValueMetadata = TensorValueMetadata | NonTensorValueMetadata;
}

/** A loaded model. */
export interface InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];
  /** Runs the model, and gives all its outputs. They outlive later runs and the session. */
  run(feeds: InferenceSession.FeedsType, options?: InferenceSession.RunOptions): Promise<InferenceSession.ReturnType>;
  /** Runs the model, and gives the outputs that `fetches` names. */
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  /** Frees the model's memory and threads. Later runs fail. */
  release(): Promise<void>;
  /** It has no effect. Kernlet's own `profile` times a model's kernels. */
  startProfiling(): void;
  /** It has no effect. */
  endProfiling(): void;
}

/** The ways to load a model. */
export interface InferenceSessionFactory {
  /** Loads a model from its bytes or its URL, or in Node from its path. */
  create(
    model: string | ArrayBufferLike | Uint8Array,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
  /** Loads a model from a part of a buffer. */
  create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;
}

/** Loads models. */
export const InferenceSession: InferenceSessionFactory = classes.Session;
