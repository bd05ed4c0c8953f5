import type { Signature } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";
import type { ChooseDevice } from "../devices/device.ts";
import { onDevice } from "../devices/on-device.ts";
import type { FindEngine, Means } from "../engines/engine.ts";
import type { Content } from "../files/source.ts";
import { readingOnce, type Supply } from "../files/supply.ts";
import type { Model } from "../model.ts";
import type { Platform } from "../platforms/platform.ts";
import { checkHostCompiles } from "../refusal.ts";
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
    device: model.device,
    metadata: model.metadata,
    signatures: Object.entries(model.signatures).map(([name, signature]) => [name, portsOf(signature)]),
  };
}

function failureOf(error: unknown): Failure {
  return error instanceof KernletError ? { code: error.code, message: error.message } : { message: String(error) };
}

/** The whole life of a model's worker. Without `chooseDevice`, it is asked for WebAssembly alone. */
export function serve(port: Port, platform: Platform, findEngine: FindEngine, chooseDevice?: ChooseDevice): void {
  let served: ServedModel | undefined;
  let receive: ((external: ReadonlyMap<string, Content>) => void) | undefined;
  const answer = (reply: Reply, arrays: readonly unknown[] = []): void => {
    const status = served && { threads: served.model.threads, memoryBytes: served.model.memoryBytes };
    port.postMessage({ ...reply, status }, movableBuffers(arrays));
  };
  const external: Supply["external"] = (wanted) =>
    new Promise((resolve) => {
      receive = resolve;
      answer({ result: { wanted } });
    });
  const respond = async (request: Exclude<Request, { kind: "supply" }>): Promise<void> => {
    try {
      if (request.kind === "load") {
        checkHostCompiles();
        const { format, file, options } = request;
        const supply = readingOnce({ file, external });
        const build = async (means: Means): Promise<Model> => (await findEngine(format)).build(supply, options, means);
        served = new ServedModel(await onDevice(platform, chooseDevice, options, build));
        answer({ result: describe(served.model) });
      } else {
        const { result, arrays } = await (served as ServedModel).handle(request);
        answer({ result }, arrays);
      }
    } catch (error) {
      answer({ failure: failureOf(error) });
    }
  };
  // Answers must keep their order, though a GPU has to be waited for.
  let last = Promise.resolve();
  port.addEventListener("message", ({ data: request }) => {
    if (request.kind === "supply") {
      // The load gives the answer. The promise would hold on to the files.
      receive?.(request.external);
      receive = undefined;
    } else last = last.then(() => respond(request));
  });
}
