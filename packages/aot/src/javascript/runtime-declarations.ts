/** The part of `model.d.mts` that is the same for every model. It goes on from the model's `Main` and `Signatures`. */
export const RUNTIME_DECLARATIONS: string = `/** \`real = (stored - zeroPoint) * scale\`, for the whole tensor or for each position along \`axis\`. */
export type Quantization =
  | { readonly scale: number; readonly zeroPoint: number; readonly axis?: undefined }
  | { readonly scale: readonly number[]; readonly zeroPoint: readonly number[]; readonly axis: number };

export interface Tensor<Type extends string, Data> {
  readonly dtype: Type;
  readonly shape: readonly number[];
  readonly data: Data;
  readonly quantization?: Quantization;
}

/** What can be freed now, by \`dispose\` or by \`using\`. Later use is an error. */
export type Disposer = { dispose(): void } & (SymbolConstructor extends { readonly dispose: infer Key extends symbol }
  ? Record<Key, () => void>
  : unknown);

/** An output that stays in its model's memory. It never changes, and any run of that model takes it without a copy. */
export interface ResidentTensor<Type extends string, Data> extends Omit<Tensor<Type, Data>, "data">, Disposer {
  /** Copies it into a plain tensor. */
  read(): Promise<Tensor<Type, Data>>;
  readSync(): Tensor<Type, Data>;
}

/** A tensor, or its bare data. */
export type Input<Type extends string, Data> = Tensor<Type, Data> | ResidentTensor<Type, Data> | Data;

export interface TensorInfo<Name> {
  readonly name: Name;
  /** Other names for it, from the model's signatures. */
  readonly aliases?: readonly string[];
  readonly dtype: string;
  readonly shape: readonly number[];
  readonly quantization?: Quantization;
}

export interface TensorMetadata {
  readonly normalization?: { readonly mean: readonly number[]; readonly std: readonly number[] };
  readonly labels?: readonly string[];
  readonly vocabulary?: readonly string[];
  readonly [field: string]: unknown;
}

export interface ProfileEntry {
  /** The operators that were fused into a kernel. */
  readonly label: string;
  /** The one of them that takes its time. */
  readonly operator: string;
  readonly kernel: string;
  readonly calls: number;
  readonly milliseconds: number;
  readonly share: number;
  readonly multiplyAdds: number;
  readonly bytes: number;
}

/** The names of the outputs that do not hold strings. */
export type Numeric<Outputs> = {
  [Name in keyof Outputs]: Outputs[Name] extends { readonly dtype: "string" } ? never : Name;
}[keyof Outputs];

/** Where a run puts its outputs. By default, each is a new tensor. */
export interface RunOptions<Outputs, Kept> {
  /** Arrays to write outputs into, or tensors for their arrays. One that is longer gets the output at its start. */
  readonly out?: {
    readonly [Name in Numeric<Outputs>]?: Outputs[Name] | (Outputs[Name] extends { data: infer Data } ? Data : never);
  };
  /** The outputs to leave in the model's memory. */
  readonly keep?: readonly Kept[];
}

/** A run's outputs, of which those named in \`keep\` are resident. */
export type KeptOutputs<Outputs, Kept> = {
  [Name in keyof Outputs]: Name extends Kept
    ? Outputs[Name] extends Tensor<infer Type, infer Data>
      ? ResidentTensor<Type, Data>
      : never
    : Outputs[Name];
};

/** Inputs go by name or by position. Outputs are the caller's to keep. */
export interface Signature<ByName, ByPosition, Outputs> {
  readonly inputs: readonly TensorInfo<keyof ByName>[];
  readonly outputs: readonly TensorInfo<keyof Outputs>[];
  run<const Kept extends Numeric<Outputs> = never>(
    inputs: ByName | ByPosition,
    options: RunOptions<Outputs, Kept>,
  ): Promise<KeptOutputs<Outputs, Kept>>;
  run(inputs: ByName | ByPosition): Promise<Outputs>;
  runSync<const Kept extends Numeric<Outputs> = never>(
    inputs: ByName | ByPosition,
    options: RunOptions<Outputs, Kept>,
  ): KeptOutputs<Outputs, Kept>;
  runSync(inputs: ByName | ByPosition): Outputs;
  profile(inputs: ByName | ByPosition, options?: { readonly milliseconds?: number }): ProfileEntry[];
}

/** A way to run the model, with variables and recurrent state of its own. */
export interface Stream extends Main, Disposer {
  readonly signatures: Signatures;
  /** Puts variables and recurrent state back to their first values. */
  reset(): void;
}

export interface Model extends Stream {
  /** What the file says about itself, as in Kernlet. */
  readonly metadata?: {
    readonly inputs: readonly TensorMetadata[];
    readonly outputs: readonly TensorMetadata[];
    readonly [field: string]: unknown;
  };
  readonly threads: number;
  readonly memoryBytes: number;
  /** Opens another stream, whose state has its first values. It shares the model's weights and code, and ends with it. */
  stream(): Stream;
}

export interface LoadOptions {
  /** The address, bytes or compiled module of model.wasm. By default it is read from beside this module. */
  readonly wasm?: string | ArrayBuffer | ArrayBufferView | object;
  /** The address or bytes of model.bin. By default it is read from beside this module. */
  readonly weights?: string | ArrayBuffer | ArrayBufferView | { readonly href: string };
  /** An \`AbortSignal\`, which ends the download. */
  readonly signal?: { readonly aborted: boolean };
  readonly memoryLimit?: number;
  readonly maxLoopIterations?: number;
}

export declare class KernletError extends Error {
  readonly code: string;
}

export declare function loadModel(options?: LoadOptions): Promise<Model>;
`;
