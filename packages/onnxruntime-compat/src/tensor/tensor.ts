import { KernletError } from "kernlet";
import { invalid, isObject } from "../errors.ts";
import { dataOf, impliedType, isType, sizeOf } from "./arrays.ts";
import type { TensorFromImageDataOptions, TensorToImageDataOptions } from "./image-options.ts";
import { dataUrlOf, elementsOf, imageOf } from "./images.ts";
import type { DeviceOptions, Tensor, Transfers } from "./public.ts";

/** Data that is fetched when it is first asked for. */
export interface Deferred {
  /** Hands the data over, and is then done with. */
  take(): Tensor.DataType;
  dispose(): void;
}

/** The constructor's form with one argument. */
interface Parts extends Transfers {
  readonly location: Tensor.DataLocation;
  readonly type: Tensor.Type;
  readonly dims: readonly number[];
  readonly data?: Tensor.DataType;
  readonly deferred?: Deferred;
  readonly texture?: object;
  readonly gpuBuffer?: Tensor.GpuBufferType;
  readonly mlTensor?: object;
}

/** A symbol is left out of a structured clone. A private field would be too, but fails behind a proxy. */
const ELSEWHERE = Symbol("elsewhere");

function partsOf(first: unknown, second: unknown, third: unknown): Parts {
  if (isObject(first) && "location" in first) {
    const parts = first as Parts;
    if (!isType(parts.type)) throw new KernletError("InvalidType", `there is no tensor type "${parts.type}"`);
    // An output makes its `gpuBuffer` when that is read.
    if (parts.deferred ?? parts.download ?? parts.texture ?? parts.gpuBuffer ?? parts.mlTensor) return parts;
    return { ...parts, data: dataOf(parts.type, parts.data) };
  }
  const [type, given, dims] = typeof first === "string" ? [first, second, third] : [impliedType(first), first, second];
  const data = dataOf(type, given);
  return { location: "cpu", type, data, dims: dims === undefined ? [data.length] : dims } as Parts;
}

/** The class behind `Tensor`, where its members are described. */
export class HostTensor implements Tensor {
  // Programs read these two by name, above all from a tensor that has been posted to another thread.
  cpuData: Tensor.DataType | undefined;
  dataLocation: Tensor.DataLocation;
  readonly type: Tensor.Type;
  readonly dims: readonly number[];
  readonly size: number;
  declare [ELSEWHERE]?: Parts;

  constructor(first: unknown, second?: unknown, third?: unknown) {
    const parts = partsOf(first, second, third);
    this.cpuData = parts.data;
    this.dataLocation = parts.location;
    this.type = parts.type;
    this.dims = parts.dims;
    this.size = sizeOf(parts.type, parts.dims, parts.data);
    if (!parts.data) Object.defineProperty(this, ELSEWHERE, { value: parts, writable: true });
  }

  static async fromImage(
    image: Parameters<typeof elementsOf>[0],
    options?: TensorFromImageDataOptions,
  ): Promise<Tensor> {
    return new HostTensor(...(await elementsOf(image, options ?? {})));
  }

  static fromPinnedBuffer(type: Tensor.Type, data: Tensor.DataType, dims: readonly number[] = [data.length]): Tensor {
    return new HostTensor({ location: "cpu-pinned", type, data, dims });
  }

  static fromTexture(
    texture: object,
    { width, height, ...transfers }: Transfers & { width: number; height: number },
  ): Tensor {
    return new HostTensor({ ...transfers, location: "texture", type: "float32", dims: [1, height, width, 4], texture });
  }

  static fromGpuBuffer(gpuBuffer: object, { dataType = "float32", ...rest }: DeviceOptions): Tensor {
    return new HostTensor({ ...rest, location: "gpu-buffer", type: dataType, gpuBuffer });
  }

  static fromMLTensor(mlTensor: object, { dataType = "float32", ...rest }: DeviceOptions): Tensor {
    return new HostTensor({ ...rest, location: "ml-tensor", type: dataType, mlTensor });
  }

  get location(): Tensor.DataLocation {
    return this.dataLocation;
  }

  get data(): Tensor.DataType {
    if (this.cpuData) return this.cpuData;
    this.cpuData = partOf(this, "deferred", "has its data on another device: call getData()").take();
    this[ELSEWHERE] = undefined;
    return this.cpuData;
  }

  get texture(): object {
    return partOf(this, "texture", "has no texture");
  }

  get gpuBuffer(): Tensor.GpuBufferType {
    return partOf(
      this,
      "gpuBuffer",
      'has no gpuBuffer, which takes a session on WebGPU and "gpu-buffer" as its location: call getData()',
    );
  }

  get mlTensor(): object {
    return partOf(this, "mlTensor", "has no mlTensor, and no output of Kernlet's does: call getData()");
  }

  async getData(releaseData = false): Promise<Tensor.DataType> {
    if (this.dataLocation.startsWith("cpu")) return this.data;
    const data = await partOf(this, "download", `is in a ${this.dataLocation}, and was given no download function`)();
    if (this.dataLocation === "none") return data;
    if (releaseData) this.dispose();
    this.cpuData = data;
    this.dataLocation = "cpu";
    return data;
  }

  dispose(): void {
    const parts = this[ELSEWHERE];
    if (parts) this[ELSEWHERE] = undefined;
    this.cpuData = undefined;
    this.dataLocation = "none";
    (parts?.deferred ?? parts)?.dispose?.();
  }

  reshape(dims: readonly number[]): Tensor {
    const { location, type } = this;
    if (location === "none" || location.startsWith("cpu"))
      return new HostTensor({ location, type, dims, data: this.data });
    if (this[ELSEWHERE]?.download ?? this[ELSEWHERE]?.dispose) {
      throw invalid(`a tensor that owns its ${location} cannot be reshaped`);
    }
    return new HostTensor({ ...this[ELSEWHERE], dims });
  }

  toImageData(options?: TensorToImageDataOptions): ImageData {
    return imageOf(this, options ?? {});
  }

  toDataURL(options?: TensorToImageDataOptions): string {
    return dataUrlOf(this.toImageData(options));
  }
}

function partOf<Name extends keyof Parts>(tensor: HostTensor, name: Name, otherwise: string): NonNullable<Parts[Name]> {
  if (tensor.dataLocation === "none") throw new KernletError("Disposed", "the tensor has been disposed");
  const part = tensor[ELSEWHERE]?.[name];
  if (part) return part;
  throw invalid(`the tensor ${otherwise}`);
}

/** What stands behind a tensor whose data nobody has asked for yet. */
export function deferredIn(tensor: object): Deferred | undefined {
  return (tensor as HostTensor)[ELSEWHERE]?.deferred;
}

/** Whether a tensor on another device has a way to its data. Only `getData` can tell for another package's. */
export function canDownload(tensor: object): boolean {
  return (tensor as HostTensor)[ELSEWHERE]?.download !== undefined;
}
