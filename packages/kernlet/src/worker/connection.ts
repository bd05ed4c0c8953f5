import type { FileFormat } from "@kernlet/graph/files";
import { KernletError } from "@kernlet/tensor-types";
import { movableBuffers, type Reply, type Request, type Results, type Status } from "./protocol.ts";

/** A model's worker, from the outside. Only Node's can keep a process alive, or not. */
export interface ModelWorker {
  postMessage(request: Request, transfer: ArrayBuffer[]): void;
  terminate(): unknown;
  ref?(): void;
  unref?(): void;
}

/** Starts a model's worker in the host's way. `onEnd` is to be told if it fails to start, or ends. */
export type StartWorker = (onReply: (reply: Reply) => void, onEnd: (reason: string) => void) => ModelWorker;

/**
 * How to start the worker for a format, with or without the code for other devices than WebAssembly. For a file that
 * has not come yet, it gives nothing unless one worker serves all formats.
 */
export type Workers = (format: FileFormat | undefined, withDevices: boolean) => StartWorker | undefined;

interface Waiter {
  resolve(result: Reply["result"]): void;
  reject(error: unknown): void;
}

const NOTHING_HELD: Status = { threads: 1, memoryBytes: 0 };

/** Requests to a worker, as promises. */
export class Connection {
  /** As of the last answer. */
  status: Status = NOTHING_HELD;
  private readonly worker: ModelWorker;
  private readonly waiters: Waiter[] = [];
  private ending?: KernletError;

  constructor(start: StartWorker) {
    try {
      this.worker = start(
        (reply) => this.receive(reply),
        (reason) => this.ending ?? this.close(new KernletError("WorkerFailed", `the model's worker ${reason}`)),
      );
    } catch (cause) {
      throw new KernletError("WorkerFailed", `the model's worker cannot be started: ${cause}`, { cause });
    }
  }

  get isOpen(): boolean {
    return !this.ending;
  }

  /** @throws The reason why the worker has ended, if it has. */
  checkOpen(): void {
    if (this.ending) throw this.ending;
  }

  /** Sends a request, and gives `arrays` away with it. */
  ask<Asked extends Request>(request: Asked, arrays: readonly unknown[] = []): Promise<Results[Asked["kind"]]> {
    this.checkOpen();
    this.worker.postMessage(request, movableBuffers(arrays));
    this.worker.ref?.();
    return new Promise((resolve, reject) => this.waiters.push({ resolve, reject } as Waiter));
  }

  /** Ends the worker, even in mid-run. Requests that wait, and all later ones, fail with `ending`. */
  close(ending = new KernletError("Disposed", "the model has been disposed")): void {
    this.ending = ending;
    this.status = NOTHING_HELD;
    this.worker.terminate();
    for (const { reject } of this.waiters.splice(0)) reject(ending);
  }

  private receive({ result, failure, status = NOTHING_HELD }: Reply): void {
    const waiter = this.waiters.shift();
    if (!waiter) return;
    this.status = status;
    if (this.waiters.length === 0) this.worker.unref?.();
    if (!failure) waiter.resolve(result);
    else waiter.reject(failure.code ? new KernletError(failure.code, failure.message) : new Error(failure.message));
  }
}
