import type { Input, Inputs, Outputs, ResidentTensor, Signature } from "@kernlet/runtime";
import { type DataArrays, type DataType, isDataType, KernletError, quote, type Tensor } from "@kernlet/tensor-types";

/** One data type for all of a model's inputs or outputs, or the types of some by name. */
type Statement = DataType | Readonly<Record<string, DataType>>;

/** The data types that a caller expects a model to have. */
export interface ModelTypes {
  readonly inputs?: Statement;
  readonly outputs?: Statement;
}

/** A tensor whose data is in no shared memory, so that web APIs take it. */
export type OwnTensor<D extends DataType> = D extends "string"
  ? Tensor<D>
  : Tensor<D> & { readonly data: { readonly buffer: ArrayBuffer } };

type InputOf<D> = D extends DataType
  ?
      | Tensor<D>
      | Omit<ResidentTensor<D>, "readSync">
      | (D extends "string" ? readonly string[] : DataArrays[D] | (D extends "uint8" ? Uint8ClampedArray : never))
  : never;

type InputsOf<ByName> = ByName | ByName[keyof ByName] | readonly ByName[keyof ByName][];

/** What `run` takes on a model of these types. */
export type TypedInputs<Types extends ModelTypes> = Types extends { readonly inputs: infer Stated extends Statement }
  ? InputsOf<
      Stated extends DataType
        ? Readonly<Record<string, InputOf<Stated>>>
        : { readonly [Name in keyof Stated]: InputOf<Stated[Name]> }
    >
  : Inputs | Input;

/** What `run` gives on a model of these types. */
export type TypedOutputs<Types extends ModelTypes> = Types extends { readonly outputs: infer Stated extends Statement }
  ? Stated extends DataType
    ? Record<string, OwnTensor<Stated>>
    : { -readonly [Name in keyof Stated]: OwnTensor<Stated[Name] & DataType> }
  : Outputs;

function checkSide(side: "input" | "output", ports: Signature["inputs"], stated: Statement | undefined): void {
  if (stated === undefined) return;
  const pairs = typeof stated === "object" ? Object.entries(stated ?? {}) : ports.map(({ name }) => [name, stated]);
  const unstated = new Set(side === "input" ? ports : []);
  for (const [name, dtype] of pairs) {
    if (!isDataType(dtype)) throw new KernletError("InvalidArgument", `${quote(String(dtype))} is no data type`);
    const port = ports.find((own) => own.name === name || own.aliases?.includes(name));
    if (!port) {
      const names = ports.flatMap((own) => [own.name, ...(own.aliases ?? [])].map(quote)).join(", ") || "none";
      throw new KernletError("InvalidType", `types names the ${side} ${quote(name)}, but the model's are ${names}`);
    }
    if (port.dtype !== dtype) {
      throw new KernletError("InvalidType", `${side} ${quote(name)} is stated to be ${dtype}, but is ${port.dtype}`);
    }
    unstated.delete(port);
  }
  for (const { name, dtype } of unstated) {
    throw new KernletError("InvalidType", `types must name every input or none, and lacks ${quote(name)}, ${dtype}`);
  }
}

/** Holds a model to the types that its caller states. */
export function checkTypes({ inputs, outputs }: Pick<Signature, "inputs" | "outputs">, types: ModelTypes = {}): void {
  checkSide("input", inputs, types.inputs);
  checkSide("output", outputs, types.outputs);
}
