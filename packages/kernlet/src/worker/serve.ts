import type { Outputs, Signature } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";
import { load, type Platform } from "../load.ts";
import type { Model } from "../model.ts";
import { type Description, type Failure, movableBuffers, type Ports, type Reply, type Request } from "./protocol.ts";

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
  let model: Model;
  const answer = (reply: Reply, outputs: Outputs = {}): void => {
    const status = model && { threads: model.threads, memoryBytes: model.memoryBytes };
    port.postMessage({ ...reply, status }, movableBuffers(Object.values(outputs).map(({ data }) => data)));
  };
  port.addEventListener("message", async ({ data: request }) => {
    try {
      if (request.kind === "load") {
        // The file is this worker's own, so it is passed as if just read, which spares a copy.
        model = await load({ ...platform, read: async () => request.file }, "", request.options);
        answer({ result: describe(model) });
      } else if (request.kind === "run") {
        const signature = request.signature === undefined ? model : model.signatures[request.signature];
        const outputs = signature.runSync(request.inputs);
        answer({ result: outputs }, outputs);
      } else {
        model.reset();
        answer({});
      }
    } catch (error) {
      answer({ failure: failureOf(error) });
    }
  });
}
