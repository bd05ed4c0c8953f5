import type {
  Input,
  Inputs,
  Model,
  Outputs,
  ProfileEntry,
  ProfileOptions,
  ResidentTensor,
  RunOptions,
  Signature,
  Stream,
} from "@kernlet/runtime";
import type { DataType, TensorType } from "@kernlet/tensor-types";

// These merge with WebGPU's own types, and stand in for them in a project that has none.
declare global {
  interface GPUBuffer {
    readonly usage: number;
  }
  interface GPUDevice {
    destroy(): void;
  }
}

/** A tensor whose elements lie in order at the start of a buffer, as they would in its typed array. */
export interface GpuTensor<D extends DataType = DataType> extends TensorType<D> {
  readonly gpuBuffer: GPUBuffer;
}

/** An output that stays on the GPU. Its buffer is the model's: read it only, and only until the tensor is disposed of. */
export interface GpuResidentTensor<D extends DataType = DataType>
  extends Omit<ResidentTensor<D>, "readSync">,
    GpuTensor<D> {}

/** What a model on a GPU takes: as on the CPU, or with tensors in buffers that have the usage `COPY_SRC`. */
export type GpuInputs<In = Inputs | Input> =
  In | GpuTensor | readonly (Input | GpuTensor)[] | Readonly<Record<string, Input | GpuTensor>>;

/** Where a run on a GPU puts its outputs. */
export interface GpuRunOptions<Kept extends PropertyKey = never, Given = RunOptions["out"]>
  extends Pick<RunOptions<Kept>, "keep"> {
  /** Arrays as on the CPU, or buffers that have the usage `COPY_DST`. */
  readonly out?: Given;
}

type Places = Readonly<Record<string, NonNullable<RunOptions["out"]>[string] | GPUBuffer>>;
type TypeOf<Output> = Output extends { dtype: infer D extends DataType } ? D : DataType;
type InBuffers<Given> = { [Name in keyof Given]: Given[Name] extends GPUBuffer ? Name : never }[keyof Given];

/** A run's outputs, of which those named in `keep` are resident, and those with a buffer in `out` lie there. */
export type GpuOutputs<Out, Kept extends keyof Out, Given> = {
  [Name in Kept]: GpuResidentTensor<TypeOf<Out[Name]>>;
} & {
  [Name in InBuffers<Given>]: GpuTensor<TypeOf<Out[Name & keyof Out]>>;
} & Omit<Out, Kept | InBuffers<Given>>;

/** A signature of a model on a GPU. Runs happen in the order of their calls. */
export interface GpuSignature<In = Inputs | Input, Out = Outputs> extends Pick<Signature, "inputs" | "outputs"> {
  /** Runs the model, and puts outputs where the options say. */
  run<const Kept extends keyof Out = never, const Given extends Places = Record<never, never>>(
    inputs: GpuInputs<In>,
    options: GpuRunOptions<Kept, Given>,
  ): Promise<GpuOutputs<Out, Kept, Given>>;
  /** Runs the model. Arrays are read before this returns, and buffers before it resolves. */
  run(inputs: GpuInputs<In>): Promise<Out>;
  /** Times each dispatch, and each step on the CPU, over several runs, leaving the model's state as it was. */
  profile(inputs: GpuInputs<In>, options?: ProfileOptions): Promise<ProfileEntry[]>;
}

/** A stream of a model on a GPU. Runs that were called before its `reset` or `dispose` still see its state. */
export interface GpuStream<In = Inputs | Input, Out = Outputs>
  extends GpuSignature<In, Out>,
    Omit<Stream, keyof Signature | "signatures"> {
  readonly signatures: Readonly<Record<string, GpuSignature>>;
}

/** A model on a GPU. `dispose` destroys all its buffers, and ends the runs that wait. */
export interface GpuModel<In = Inputs | Input, Out = Outputs>
  extends GpuStream<In, Out>,
    Omit<Model, keyof Stream | "stream"> {
  /** The device that its buffers belong to. */
  readonly gpuDevice: GPUDevice;
  /** Opens another stream, whose state has its first values. It shares the model's weights and code, and ends with it. */
  stream(): GpuStream<In, Out>;
}
