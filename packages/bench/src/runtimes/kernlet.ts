import { loadModel } from "kernlet";
import type { Session } from "./session.ts";

/** Loads a model in Kernlet, through the API that users get. */
export async function loadInKernlet(bytes: Uint8Array, threads: number): Promise<Session> {
  const model = await loadModel(bytes, { threads });
  const outputNames = model.outputs.map(({ name }) => name);
  return {
    label: "Kernlet",
    threads: model.threads,
    outputNames,
    run(inputs) {
      const outputs = model.runSync(inputs);
      return outputNames.map((name) => outputs[name]);
    },
    reset: () => model.reset(),
    dispose: () => model.dispose(),
  };
}
