import type { Connection } from "./connection.ts";
import { Handle, Lease, tell } from "./lease.ts";
import { type Description, OWN_STREAM } from "./protocol.ts";
import { signatureOf } from "./signature.ts";
import type { WorkerModel, WorkerStream } from "./types.ts";

function streamOf(handle: Handle, { main, signatures }: Description): WorkerStream {
  const named = signatures.map(([name, ports]) => [name, signatureOf(handle, ports, name)]);
  return {
    ...signatureOf(handle, main),
    signatures: Object.setPrototypeOf(Object.fromEntries(named), null),
    reset() {
      handle.checkOpen();
      tell(handle.lease.connection, { kind: "reset", stream: handle.id });
    },
    ...handle.disposer,
  };
}

/** Stands in for the model that the worker has loaded. */
export function proxyOf(connection: Connection, description: Description): WorkerModel {
  const lease = new Lease(connection);
  let lastStream = OWN_STREAM;
  return {
    ...streamOf(new Handle(lease, "model", OWN_STREAM), description),
    metadata: description.metadata,
    device: description.device,
    get threads(): number {
      return lease.connection.status.threads;
    },
    get memoryBytes(): number {
      return lease.connection.status.memoryBytes;
    },
    stream() {
      const stream = ++lastStream;
      tell(lease.connection, { kind: "open", stream });
      return streamOf(new Handle(lease, "stream", stream, { kind: "close", stream }), description);
    },
  };
}
