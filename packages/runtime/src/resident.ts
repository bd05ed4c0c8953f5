import { type DataType, type Tensor, type TensorType, typeOf } from "@kernlet/tensor-types";
import { download } from "./device.ts";
import { type Disposer, disposer } from "./disposal.ts";
import { withOwnShape } from "./ports.ts";
import type { Held } from "./program.ts";
import { Lease, type Session } from "./session.ts";

/**
 * An output that stays in its model's memory. It never changes, and any run of that model takes it as an input.
 * Its memory is used again once it is disposed of, or else some time after it is dropped.
 */
export interface ResidentTensor<D extends DataType = DataType> extends TensorType<D>, Disposer {
  /** Copies it into a plain tensor. */
  read(): Promise<Tensor<D>>;
  /** Copies it into a plain tensor, and waits for that. */
  readSync(): Tensor<D>;
}

interface Residence {
  readonly model: Lease<Session>;
  readonly tensor: Lease<Held>;
}

const residences = new WeakMap<object, Residence>();

function evictor({ model, tensor }: Residence): () => void {
  return () => {
    if (tensor.current) model.current?.device.free(tensor.current.buffer);
    tensor.current = undefined;
  };
}

/** Hands a buffer that nothing else uses to the caller. */
export function residentOf(model: Lease<Session>, held: Held): ResidentTensor {
  const residence = { model, tensor: new Lease("resident tensor", held) };
  const readSync = (): Tensor => withOwnShape(download(model.get().device, residence.tensor.get()));
  const members = { shape: held.shape.slice(), readSync, read: async () => readSync() };
  // Both the tensor and its functions refer to the residence.
  const resident = Object.assign(typeOf(held), members, disposer(evictor(residence), residence));
  residences.set(resident, residence);
  return resident;
}

/** What stands behind an input, if it is resident in this model. */
export function heldBy(model: Lease<Session>, input: object): Held | undefined {
  const residence = residences.get(input);
  return residence?.model === model ? residence.tensor.get() : undefined;
}
