import type { DataType, Tensor } from "@kernlet/tensor-types";
import type * as Ort from "onnxruntime-web";
import type { Runtime } from "./session.ts";

/** One of onnxruntime-web's tensors, with its data on the CPU, as one of Kernlet's. */
export function fromOrt({ type, dims, data }: Ort.Tensor): Tensor {
  // Where the host has a Float16Array, that is what holds float16.
  const isHalf = type === "float16" && ArrayBuffer.isView(data);
  const own = isHalf ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data;
  return { dtype: type as DataType, shape: dims, data: own } as Tensor;
}

/** The runtime and its version, for reports. */
export function labelOf(ort: typeof Ort): string {
  return `onnxruntime-web ${ort.env.versions.web}`;
}

/** onnxruntime-web on one of its back ends, with its default options. The first model fixes its number of threads. */
export function onnxRuntimeOf(ort: typeof Ort, provider: "wasm" | "webgpu" = "wasm"): Runtime {
  return async (model, threads) => {
    ort.env.wasm.numThreads = threads;
    const session = await ort.InferenceSession.create(model, { executionProviders: [provider], logSeverityLevel: 3 });
    // It cannot return the maps that scikit-learn's classifiers end in.
    const outputNames = session.outputMetadata.filter(({ isTensor }) => isTensor).map(({ name }) => name);
    return {
      label: labelOf(ort),
      threads: ort.env.wasm.numThreads,
      outputNames,
      async run(inputs) {
        const feeds = inputs.map(({ dtype, data, shape }, i) => [
          session.inputNames[i],
          new ort.Tensor(dtype as "float32", data as Float32Array, shape),
        ]);
        const outputs = await session.run(Object.fromEntries(feeds), outputNames);
        return outputNames.map((name) => fromOrt(outputs[name]));
      },
      dispose: () => void session.release(),
    };
  };
}
