import { InputScope, type Inputs, infoOf, type Signature, withAliases } from "@kernlet/runtime";
import { copyTensor, KernletError } from "@kernlet/tensor-types";
import type { Model } from "../model.ts";
import type { ModelTypes } from "../stated-types.ts";
import type { Connection } from "./connection.ts";
import type { Description, Ports } from "./protocol.ts";

/** The members that give their result at once, which a worker cannot. */
type Blocking = "runSync" | "profile";

/** A signature of a model in a worker. */
export type WorkerSignature = Omit<Signature, Blocking>;

/** A model in a worker. Runs and resets happen in the order of their calls, and `dispose` ends those that wait. */
export interface WorkerModel<Types extends ModelTypes = ModelTypes>
  extends Omit<Model<Types>, Blocking | "signatures" | "stream"> {
  readonly signatures: Readonly<Record<string, WorkerSignature>>;
}

/** All of a model's functions reach the worker through this, so once it has been collected, none can be called. */
interface Lease {
  readonly connection: Connection;
  /** Runs that wait hold the lease too. */
  waiting: number;
}

/** Made on first use: not every host has one. */
let abandoned: FinalizationRegistry<Connection> | undefined;

function unavailable(name: Blocking, remedy: string): () => never {
  return () => {
    throw new KernletError("InvalidArgument", `a model in a worker has no ${name}: ${remedy}`);
  };
}

function signatureOf(lease: Lease, ports: Ports, signature?: string): Signature {
  const [inputs, outputs] = [ports.inputs, ports.outputs].map((list) =>
    list.map((info, position) => ({ ...info, position })),
  );
  const scope = new InputScope(inputs);
  return {
    inputs: inputs.map(infoOf),
    outputs: outputs.map(infoOf),
    run: (async (given: Inputs) => {
      lease.connection.checkOpen();
      // Posting a view would clone the whole of its buffer, or share it, if the buffer is shared.
      const tensors = scope.bind(given).map(copyTensor);
      const arrays = tensors.map(({ data }) => data);
      lease.waiting++;
      try {
        return withAliases(await lease.connection.ask({ kind: "run", signature, inputs: tensors }, arrays), outputs);
      } finally {
        lease.waiting--;
      }
    }) as never,
    runSync: unavailable("runSync", "use run"),
    profile: unavailable("profile", "load it without the worker option"),
  };
}

/** Stands in for the model that the worker has loaded. */
export function proxyOf(connection: Connection, description: Description): WorkerModel {
  const lease: Lease = { connection, waiting: 0 };
  abandoned ??= new FinalizationRegistry(closeAbandoned);
  abandoned.register(lease, connection);
  const dispose = (): void => lease.connection.close();
  // Where a host lacks the symbol, compilers of `using` look for this one.
  const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");
  const named = description.signatures.map(([name, ports]) => [name, signatureOf(lease, ports, name)]);
  return {
    ...signatureOf(lease, description.main),
    metadata: description.metadata,
    signatures: Object.setPrototypeOf(Object.fromEntries(named), null),
    get threads(): number {
      return lease.connection.status.threads;
    },
    get memoryBytes(): number {
      return lease.connection.status.memoryBytes;
    },
    reset() {
      // Only the worker's end can fail a reset, and the next call reports that.
      lease.connection.ask({ kind: "reset" }).catch(() => {});
    },
    dispose,
    [DISPOSE]: dispose,
  };
}

/** Declared out here, since a closure made beside a lease would keep it alive. */
function closeAbandoned(connection: Connection): void {
  connection.close();
}
