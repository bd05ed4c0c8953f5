import { type DataType, KernletError, type Tensor, type TensorType, typeOf } from "@kernlet/tensor-types";
import { download } from "./device.ts";
import { type Disposer, disposer, freeAfter } from "./disposal.ts";
import type { Held } from "./program.ts";
import { Lease, type Session } from "./session.ts";

/**
 * An output that stays in its model's memory. It never changes, and any run of that model takes it as an input
 * without a copy. Its memory is used again once it is disposed of, or else some time after it is dropped.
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
  const readSync = (): Tensor => {
    const tensor = download(model.get().device, residence.tensor.get());
    return { ...tensor, shape: [...tensor.shape] };
  };
  const evict = evictor(residence);
  const resident = {
    ...typeOf(held),
    shape: [...held.shape],
    readSync,
    read: async () => readSync(),
    ...disposer(evict),
  };
  residences.set(resident, residence);
  freeAfter(resident, evict);
  return resident;
}

/** What stands behind an input, if it is a resident tensor. */
export function heldBy(model: Lease<Session>, input: object): Held | undefined {
  const residence = residences.get(input);
  if (!residence || residence.model === model) return residence?.tensor.get();
  throw new KernletError("InvalidArgument", "it is resident in another model: pass what its read() gives");
}
