import type { Tensor } from "@kernlet/tensor-types";
import { type GpuModel, loadModel, type Model, type Outputs } from "kernlet";
import type { Session } from "./session.ts";

function sessionOf(model: Model | GpuModel): Session {
  const outputNames = model.outputs.map(({ name }) => name);
  const inOrder = (outputs: Outputs): Tensor[] => outputNames.map((name) => outputs[name]);
  return {
    label: "Kernlet",
    threads: model.threads,
    outputNames,
    run:
      model.device === "webgpu"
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

/** The same on WebGPU. */
export async function loadInKernletOnGpu(bytes: Uint8Array): Promise<Session> {
  return sessionOf(await loadModel(bytes, { device: "webgpu" }));
}
