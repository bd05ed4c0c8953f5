// The part of LiteRT.js's Emscripten module that the benchmark uses. The package's own declarations are not imported,
// because they change the global typed array constructors for the whole workspace.

/** An object in wasm memory, which must be freed by hand. */
export interface Handle {
  delete(): void;
}

/** A C++ `std::vector`. */
export interface Vector<T> extends Handle {
  size(): number;
  get(index: number): T;
}

interface Enum {
  readonly value: number;
}

/** An element type and a shape. */
export interface RankedType extends Handle {
  elementType(): Enum;
  layout(): Handle & { dimensions(): Vector<number> };
  bytes(): number;
}

/** A tensor's data. `lock` gives its address. */
export interface TensorBuffer extends Handle {
  lock(mode: Enum): number;
  unlock(): void;
  packedSize(): number;
}

interface Model extends Handle {
  getSignature(index: number): Handle & { inputNames(): Vector<string>; outputNames(): Vector<string> };
  getInputTensorType(signature: number, input: number): RankedType;
  getOutputTensorType(signature: number, output: number): RankedType;
}

interface CompiledModel extends Handle {
  run(signature: number, inputs: TensorBuffer[]): TensorBuffer[];
}

/** One started wasm build. */
export interface Bindings {
  /** Replaced whenever the memory grows. */
  readonly HEAPU8: Uint8Array;
  readonly LiteRtEnvironment: { create(gpuDevice: null): Handle };
  readonly LiteRtTensorBuffer: { createManaged(on: Handle, kind: Enum, type: RankedType, bytes: number): TensorBuffer };
  readonly LiteRtTensorBufferType: { readonly HOST_MEMORY: Enum };
  readonly LiteRtTensorBufferLockMode: { readonly READ: Enum; readonly WRITE: Enum };
  _malloc(bytes: number): number;
  _free(address: number): void;
  setupLogging(): void;
  loadModel(environment: Handle, address: number, bytes: number): Model;
  compileModel(environment: Handle, model: Model, options: object): CompiledModel | Promise<CompiledModel>;
}

/** What a build's script exports: it takes Emscripten's `Module` settings and starts the build. */
export type BuildFactory = (settings: object) => Promise<Bindings>;
