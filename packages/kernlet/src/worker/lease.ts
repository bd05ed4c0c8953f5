import { disposer } from "@kernlet/runtime/caller";
import { KernletError } from "@kernlet/tensor-types";
import type { Connection } from "./connection.ts";
import type { Request, Results } from "./protocol.ts";

/** What frees something in a worker. */
type Disposer = ReturnType<typeof disposer>;

/** Declared out here, since a closure made beside a lease would keep it alive. */
function closer(connection: Connection): () => void {
  return () => connection.close();
}

/**
 * A model, its streams and its resident tensors all reach the worker through this. So once it has been collected,
 * nothing can be asked any more, and the worker is ended.
 */
export class Lease {
  readonly connection: Connection;
  readonly disposer: Disposer;
  /** Requests that wait hold the lease too. */
  waiting = 0;

  constructor(connection: Connection) {
    this.connection = connection;
    this.disposer = disposer(closer(connection), this);
  }

  /** Sends a request, and gives `arrays` away with it. */
  async ask<Asked extends Request>(request: Asked, arrays?: readonly unknown[]): Promise<Results[Asked["kind"]]> {
    this.waiting++;
    try {
      return await this.connection.ask(request, arrays);
    } finally {
      this.waiting--;
    }
  }
}

/** Sends a request that only the worker's end can fail, which the next call reports. */
export function tell(connection: Connection, request: Request): void {
  connection.ask(request).catch(() => {});
}

/** Declared out here, since a closure made beside a handle would keep it alive. */
function ender(connection: Connection, life: { hasEnded: boolean }, farewell: Request): () => void {
  return () => {
    life.hasEnded = true;
    if (connection.isOpen) tell(connection, farewell);
  };
}

/** A stream or a tensor in a worker. Disposing of it, or dropping it, sends `farewell`. Without one, it is the model itself. */
export class Handle {
  readonly lease: Lease;
  readonly id: number;
  readonly disposer: Disposer;
  private readonly what: string;
  private readonly life = { hasEnded: false };

  constructor(lease: Lease, what: string, id: number, farewell?: Request) {
    this.lease = lease;
    this.what = what;
    this.id = id;
    this.disposer = farewell ? disposer(ender(lease.connection, this.life, farewell), this) : lease.disposer;
  }

  /** @throws `Disposed`, or the reason why the worker has ended. */
  checkOpen(): void {
    this.lease.connection.checkOpen();
    if (this.life.hasEnded) throw new KernletError("Disposed", `the ${this.what} has been disposed`);
  }
}

/** Stands in for a member that gives its result at once, which a worker cannot. */
export function unavailable(name: string, remedy: string): () => never {
  return () => {
    throw new KernletError("InvalidArgument", `a model in a worker has no ${name}: ${remedy}`);
  };
}

/** The error for something that belongs to the calling thread. */
export function unsendable(what: string): KernletError {
  return new KernletError(
    "InvalidArgument",
    `${what} cannot be sent to a worker: leave the worker option out, and call loadModel in a worker of your own`,
  );
}
