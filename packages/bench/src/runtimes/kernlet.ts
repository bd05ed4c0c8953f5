import type { Tensor } from "@kernlet/tensor-types";
import { type GpuModel, loadModel, type Model, type Outputs } from "kernlet";
import type { Runtime, Session } from "./session.ts";

function sessionOf(model: Model | GpuModel, isAwaited = false): Session {
  const outputNames = model.outputs.map(({ name }) => name);
  const inOrder = (outputs: Outputs): Tensor[] => outputNames.map((name) => outputs[name]);
  return {
    label: "Kernlet",
    threads: model.threads,
    outputNames,
    run:
      model.device === "webgpu" || isAwaited
        ? (inputs) => model.run(inputs).then(inOrder)
        : (inputs) => inOrder(model.runSync(inputs)),
    reset: () => model.reset(),
    dispose: () => model.dispose(),
  };
}

/** Loads a model in Kernlet, through the API that users get. */
export async function loadInKernlet(bytes: Uint8Array, threads: number): Promise<Session> {
  return sessionOf(await loadModel(bytes, { threads }));
}

/** The same as native code, from the user's cache. */
export async function loadInKernletNatively(bytes: Uint8Array, threads: number): Promise<Session> {
  return sessionOf(await loadModel(bytes, { device: "native", threads }));
}

/** Native code from that cache, as a server starts it: `run` leaves the event loop free while missing code is built. */
export function kernletWithCache(cache: string | undefined): Runtime {
  return async (bytes, threads) =>
    sessionOf(await loadModel(bytes, { device: "native", threads, native: { cache } }), true);
}

/** Loads a model on WebGPU. */
export async function loadInKernletOnGpu(bytes: Uint8Array): Promise<Session> {
  return sessionOf(await loadModel(bytes, { device: "webgpu" }));
}
