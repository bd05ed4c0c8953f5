import type { DataType, Tensor } from "@kernlet/tensor-types";
import type * as Ort from "onnxruntime-web";
import type { Runtime } from "./session.ts";

/** A back end of onnxruntime-web, or `"cpu"` for onnxruntime-node. */
export type Provider = "wasm" | "webgpu" | "cpu";

/** One of ONNX Runtime's tensors, with its data on the CPU, as one of Kernlet's. */
export function fromOrt({ type, dims, data }: Ort.Tensor): Tensor {
  // Where the host has a Float16Array, that is what holds float16.
  const isHalf = type === "float16" && ArrayBuffer.isView(data);
  const own = isHalf ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data;
  return { dtype: type as DataType, shape: dims, data: own } as Tensor;
}

/** One of Kernlet's tensors as one of ONNX Runtime's, over the same data. */
export function toOrt(ort: typeof Ort, { dtype, data, shape }: Tensor): Ort.Tensor {
  return new ort.Tensor(dtype as "float32", data as Float32Array, shape);
}

/** The runtime and its version, for reports. */
export function labelOf(ort: typeof Ort): string {
  const { web, node } = ort.env.versions;
  return web ? `onnxruntime-web ${web}` : `onnxruntime-node ${node}`;
}

/** Sets the threads, and gives the options for a session, which are otherwise the defaults. */
export function configure(ort: typeof Ort, provider: Provider, threads: number): Ort.InferenceSession.SessionOptions {
  const options = { executionProviders: [provider], logSeverityLevel: 3 } as const;
  if (provider === "cpu") return { ...options, intraOpNumThreads: threads, interOpNumThreads: 1 };
  ort.env.wasm.numThreads = threads;
  return options;
}

/** ONNX Runtime on one of its back ends. In onnxruntime-web, the first model fixes the number of threads. */
export function onnxRuntimeOf(ort: typeof Ort, provider: Provider = "wasm"): Runtime {
  return async (model, threads) => {
    const session = await ort.InferenceSession.create(model, configure(ort, provider, threads));
    // It cannot return the maps that scikit-learn's classifiers end in.
    const outputNames = session.outputMetadata.filter(({ isTensor }) => isTensor).map(({ name }) => name);
    return {
      label: labelOf(ort),
      threads: provider === "cpu" ? threads : (ort.env.wasm.numThreads ?? 1),
      outputNames,
      async run(inputs) {
        const feeds = inputs.map((input, i) => [session.inputNames[i], toOrt(ort, input)]);
        const outputs = await session.run(Object.fromEntries(feeds), outputNames);
        return outputNames.map((name) => fromOrt(outputs[name]));
      },
      dispose: () => void session.release(),
    };
  };
}
