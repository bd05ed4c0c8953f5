import type { Signature } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";
import { load, type Platform } from "../load.ts";
import type { Model } from "../model.ts";
import { type Description, type Failure, movableBuffers, type Ports, type Reply, type Request } from "./protocol.ts";
import { ServedModel } from "./served-model.ts";

/** A worker's end of its channel. */
export interface Port {
  addEventListener(type: "message", listener: (event: { data: Request }) => void): void;
  postMessage(reply: Reply, transfer: ArrayBuffer[]): void;
}

function portsOf({ inputs, outputs }: Signature): Ports {
  return { inputs, outputs };
}

function describe(model: Model): Description {
  return {
    main: portsOf(model),
    metadata: model.metadata,
    signatures: Object.entries(model.signatures).map(([name, signature]) => [name, portsOf(signature)]),
  };
}

function failureOf(error: unknown): Failure {
  return error instanceof KernletError ? { code: error.code, message: error.message } : { message: String(error) };
}

/** The whole life of a model's worker. Only loading waits, and nothing is sent during it, so answers keep their order. */
export function serve(port: Port, platform: Platform): void {
  let served: ServedModel | undefined;
  const answer = (reply: Reply, arrays: readonly unknown[] = []): void => {
    const status = served && { threads: served.model.threads, memoryBytes: served.model.memoryBytes };
    port.postMessage({ ...reply, status }, movableBuffers(arrays));
  };
  port.addEventListener("message", async ({ data: request }) => {
    try {
      if (request.kind === "load") {
        // The file is this worker's own, so it is passed as if just read, which spares a copy.
        served = new ServedModel(await load({ ...platform, read: async () => request.file }, "", request.options));
        answer({ result: describe(served.model) });
      } else {
        const { result, arrays } = (served as ServedModel).handle(request);
        answer({ result }, arrays);
      }
    } catch (error) {
      answer({ failure: failureOf(error) });
    }
  });
}
