import { type GpuModel, KernletError, type Landmarker, loadBundle, loadModel, type Model } from "kernlet/static";
import type { LoadRequest } from "./reports.ts";

export type AnyModel = Model | GpuModel;

/** The models of a file. */
export interface Opened {
  /** Those that run, with their names in a bundle. The first is shown the whole photo. */
  readonly parts: readonly { readonly name?: string; readonly model: AnyModel }[];
  readonly unused: readonly string[];
  readonly landmarker?: Landmarker;
  readonly deviceProblem?: string;
}

/** Takes a bundle's detector and landmark model, or else its first model. */
async function openTask({ file, device }: LoadRequest): Promise<Opened> {
  const bundle = await loadBundle(file, { device });
  if (bundle.models.length === 0) throw new Error("the bundle holds no .tflite or ONNX model");
  const landmarker = await bundle.landmarker().catch((error) => {
    if (error instanceof KernletError && error.code === "NameNotFound") return undefined;
    throw error;
  });
  const wanted = landmarker ? [landmarker.detector, landmarker.landmarks] : [await bundle.load(bundle.models[0])];
  const parts: Opened["parts"][number][] = [];
  let missing = wanted.length;
  for (const name of bundle.models) {
    const model = await bundle.load(name);
    if (!wanted.includes(model)) continue;
    parts[wanted.indexOf(model)] = { name, model };
    // The later models have not been loaded, and may not load.
    if (--missing === 0) break;
  }
  return { parts, landmarker, unused: bundle.models.filter((name) => parts.every((part) => part.name !== name)) };
}

/** Loads a model or a bundle, on WebAssembly if the device that is asked for is not available. */
export async function open(request: LoadRequest): Promise<Opened> {
  const { name, file, externalData, device } = request;
  try {
    if (/\.task$/i.test(name)) return await openTask(request);
    return { parts: [{ model: await loadModel(file, { externalData, device }) }], unused: [] };
  } catch (error) {
    if (device === "wasm" || !(error instanceof KernletError && error.code === "DeviceUnavailable")) throw error;
    return { ...(await open({ ...request, device: "wasm" })), deviceProblem: error.message };
  }
}
