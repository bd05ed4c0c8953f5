import { classes } from "../classes.ts";
import type { Global } from "../host-types.ts";
import type { TensorFromImageDataOptions, TensorToImageDataOptions } from "./image-options.ts";

/** The types within {@link Tensor}. */
export declare namespace Tensor {
  /** The array of each type. float16 is a `Float16Array` where the host has that, and 4-bit types have two in a byte. */
  interface DataTypeMap {
    bool: Uint8Array;
    float16: Uint16Array;
    float32: Float32Array;
    float64: Float64Array;
    int4: Int8Array | Uint8Array;
    int8: Int8Array;
    int16: Int16Array;
    int32: Int32Array;
    int64: BigInt64Array;
    string: string[];
    uint4: Uint8Array;
    uint8: Uint8Array;
    uint16: Uint16Array;
    uint32: Uint32Array;
    uint64: BigUint64Array;
  }
  type Type = keyof DataTypeMap;
  type ElementTypeMap = { [T in Type]: T extends "bool" ? boolean : DataTypeMap[T][number] };
  type DataType = DataTypeMap[Type];
  type ElementType = ElementTypeMap[Type];
  type DataLocation = "none" | "cpu" | "cpu-pinned" | "texture" | "gpu-buffer" | "ml-tensor";
  type CpuPinnedDataTypes = Exclude<Type, "string">;
  type TextureDataTypes = "float32";
  type GpuBufferDataTypes = Exclude<Type, "string" | "float64">;
  type MLTensorDataTypes = GpuBufferDataTypes;
  type TextureType = object;
  type GpuBufferType = Global<"GPUBuffer">;
  type MLTensorType = object;
}

/** A tensor whose type is known. */
export interface TypedTensor<T extends Tensor.Type> {
  readonly type: T;
  readonly dims: readonly number[];
  /** The number of elements. */
  readonly size: number;
  /** The elements, in row-major order. What is written to them reaches later runs. */
  readonly data: Tensor.DataTypeMap[T];
  /** `"gpu-buffer"` for an output that was left on the GPU, `"cpu"` for any other, and `"none"` after `dispose`. */
  readonly location: Tensor.DataLocation;
  /** What `fromTexture` was given. Reading it from any other tensor is an error. */
  readonly texture: Tensor.TextureType;
  /** What `fromGpuBuffer` was given, or the buffer of an output on the GPU. Reading it from any other tensor is an error. */
  readonly gpuBuffer: Tensor.GpuBufferType;
  /** What `fromMLTensor` was given. Reading it from any other tensor is an error. */
  readonly mlTensor: Tensor.MLTensorType;
  /** Gives `data`, after downloading it if it is on another device. `releaseData` then frees it there. */
  getData(releaseData?: boolean): Promise<Tensor.DataTypeMap[T]>;
  /** Lets go of the data. Later use is an error. */
  dispose(): void;
  /** A tensor of other dimensions over the same array. */
  reshape(dims: readonly number[]): TypedTensor<T>;
  /** The first image of a tensor of rank 4. It needs a browser. */
  toImageData(options?: TensorToImageDataOptions): ImageData;
  /** The same as a PNG file in a `data:` URL. It needs a page. */
  toDataURL(options?: TensorToImageDataOptions): string;
}

/** An input or output of a model. */
export interface Tensor extends TypedTensor<Tensor.Type> {}

/** What a model takes and gives. */
export type OnnxValue = Tensor;

/** Where a value's data is. */
export type OnnxValueDataLocation = Tensor.DataLocation;

/** How to reach data on another device. */
export interface Transfers<T extends Tensor.Type = Tensor.Type> {
  download?(): Promise<Tensor.DataTypeMap[T]>;
  dispose?(): void;
}

/** What describes data on another device. */
export interface DeviceOptions<T extends Tensor.Type = Tensor.Type> extends Transfers<T> {
  readonly dims: readonly number[];
  readonly dataType?: T;
}

type Dims = readonly number[];

/** A plain array for a type. */
type Plain<T> = T extends "string"
  ? readonly string[]
  :
      | readonly number[]
      | (T extends "bool" ? readonly boolean[] : T extends `${string}int64` ? readonly bigint[] : never);

/** The types that an array's class settles. */
type Implied = Exclude<Tensor.Type, "bool" | "float16" | "int4" | "uint4" | "string">;
type TypeOf<Data> = { [T in Implied]: Data extends Tensor.DataTypeMap[T] ? T : never }[Implied];

/** The ways to make a {@link Tensor}. A typed array is shared, not copied, and `dims` is its length by default. */
export interface TensorConstructor {
  new <T extends Tensor.Type>(type: T, data: Tensor.DataTypeMap[T] | Plain<T>, dims?: Dims): TypedTensor<T>;
  new (type: "uint8", data: Uint8ClampedArray, dims?: Dims): TypedTensor<"uint8">;
  new (data: Uint8ClampedArray, dims?: Dims): TypedTensor<"uint8">;
  new (data: readonly string[], dims?: Dims): TypedTensor<"string">;
  new (data: readonly boolean[], dims?: Dims): TypedTensor<"bool">;
  new <Data extends Tensor.DataTypeMap[Implied]>(data: Data, dims?: Dims): TypedTensor<TypeOf<Data>>;
  new (data: Tensor.DataType, dims?: Dims): Tensor;
  new (type: Tensor.Type, data: Tensor.DataType | Plain<Tensor.Type>, dims?: Dims): Tensor;
  /** An image as a batch of one. A string is its URL. Anything but `ImageData` needs a canvas. */
  fromImage(
    image: ImageData | HTMLImageElement | ImageBitmap | string,
    options?: TensorFromImageDataOptions,
  ): Promise<TypedTensor<"float32">>;
  /** A tensor over an array that stays the caller's. */
  fromPinnedBuffer<T extends Tensor.CpuPinnedDataTypes>(
    type: T,
    buffer: Tensor.DataTypeMap[T],
    dims?: Dims,
  ): TypedTensor<T>;
  /** A tensor over an RGBA texture. A run needs its `download`. */
  fromTexture(
    texture: Tensor.TextureType,
    options: Transfers<"float32"> & { readonly width: number; readonly height: number },
  ): TypedTensor<"float32">;
  /** A tensor over a WebGPU buffer. A run on WebGPU needs the usage `COPY_SRC`, and any other its `download`. */
  fromGpuBuffer<T extends Tensor.GpuBufferDataTypes>(
    buffer: Tensor.GpuBufferType,
    options: DeviceOptions<T>,
  ): TypedTensor<T>;
  /** A tensor over one of WebNN's. A run needs its `download`. */
  fromMLTensor<T extends Tensor.MLTensorDataTypes>(
    tensor: Tensor.MLTensorType,
    options: DeviceOptions<T>,
  ): TypedTensor<T>;
}

// The class takes any arguments and checks them, while the overloads say which go together.
/** Makes tensors. */
export const Tensor: TensorConstructor = classes.HostTensor as unknown as TensorConstructor;
