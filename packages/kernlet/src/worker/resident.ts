import type { Held, ResidentTensor } from "@kernlet/runtime";
import { byteLength, typeOf } from "@kernlet/tensor-types";
import { Handle, type Lease, unavailable } from "./lease.ts";
import type { Kept } from "./protocol.ts";

/** A tensor in a worker, as the checks of inputs see it. */
export interface RemoteHeld extends Held {
  readonly buffer: { readonly size: number; readonly handle: Handle };
}

const residences = new WeakMap<object, RemoteHeld>();

/** Stands in for a tensor that is resident in the worker. */
export function residentOf(lease: Lease, kept: Kept): ResidentTensor {
  const { id } = kept;
  const handle = new Handle(lease, "resident tensor", id, { kind: "free", id });
  const resident = {
    ...typeOf(kept),
    shape: [...kept.shape],
    async read() {
      handle.checkOpen();
      return lease.ask({ kind: "read", id });
    },
    readSync: unavailable("readSync", "use read"),
    ...handle.disposer,
  };
  residences.set(resident, { ...typeOf(kept), buffer: { size: byteLength(kept), handle } });
  return resident;
}

/** What stands behind an input, if it is resident in this worker. */
export function heldBy(lease: Lease, input: object): RemoteHeld | undefined {
  const held = residences.get(input);
  if (held?.buffer.handle.lease !== lease) return undefined;
  held.buffer.handle.checkOpen();
  return held;
}
