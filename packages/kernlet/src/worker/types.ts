import type {
  Input,
  Inputs,
  KeptOutputs,
  Outputs,
  ResidentTensor,
  RunOptions,
  Signature,
  Stream,
} from "@kernlet/runtime";
import type { DataType } from "@kernlet/tensor-types";
import type { DeviceName } from "../devices/device.ts";
import type { Model } from "../model.ts";
import type { ModelTypes, TypedInputs, TypedOutputs } from "../stated-types.ts";

/** An output that stays in the memory of a model in a worker. */
export type WorkerResidentTensor<D extends DataType = DataType> = Omit<ResidentTensor<D>, "readSync">;

type WorkerOutputs<Out, Kept extends keyof Out> = [Kept] extends [never]
  ? Out
  : { [Name in Kept]: Omit<KeptOutputs<Out, Kept>[Name], "readSync"> } & Omit<Out, Kept>;

/** A signature of a model in a worker. */
export interface WorkerSignature<In = Inputs | Input, Out = Outputs> extends Pick<Signature, "inputs" | "outputs"> {
  /** Runs the model, and puts outputs where the options say. The arrays in `out` are written just before it resolves. */
  run<const Kept extends keyof Out = never>(inputs: In, options: RunOptions<Kept>): Promise<WorkerOutputs<Out, Kept>>;
  /** Runs the model. The inputs are read before this returns, and never changed. */
  run(inputs: In): Promise<Out>;
}

/** A stream of a model in a worker. Runs that were called before its `dispose` still finish. */
export interface WorkerStream<In = Inputs | Input, Out = Outputs>
  extends WorkerSignature<In, Out>,
    Omit<Stream, keyof Signature | "signatures"> {
  readonly signatures: Readonly<Record<string, WorkerSignature>>;
}

/** A model in a worker. Runs and resets happen in the order of their calls, and `dispose` ends those that wait. */
export interface WorkerModel<Types extends ModelTypes = ModelTypes>
  extends WorkerStream<TypedInputs<Types>, TypedOutputs<Types>>,
    Omit<Model<Types>, keyof Stream | "stream" | "device"> {
  /** Where it runs. */
  readonly device: DeviceName;
  /** Opens another stream, whose state has its first values. It shares the model's worker, and ends with it. */
  stream(): WorkerStream<TypedInputs<Types>, TypedOutputs<Types>>;
}
