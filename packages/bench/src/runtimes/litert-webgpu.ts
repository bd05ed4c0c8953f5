import type { Tensor } from "@kernlet/tensor-types";
import { hideSignatures } from "./litert.ts";
import type { Runtime } from "./session.ts";

interface LiteRtTensor {
  data(): Promise<Tensor["data"]>;
  delete(): void;
}

interface CompiledModel {
  readonly options: { readonly accelerator: string };
  readonly isFullyAccelerated: boolean;
  getOutputDetails(): readonly { readonly name: string; readonly dtype: Tensor["dtype"]; readonly shape: Int32Array }[];
  run(inputs: LiteRtTensor[]): Promise<LiteRtTensor[]>;
  delete(): void;
}

/** The part of LiteRT.js's documented API that the benchmark uses. `litert-bindings.ts` says why it is declared here. */
export interface LiteRtApi {
  readonly Tensor: new (data: Tensor["data"], shape: readonly number[]) => LiteRtTensor;
  loadLiteRt(script: string): Promise<unknown>;
  loadAndCompile(model: Uint8Array, options: { accelerator: "webgpu" }): Promise<CompiledModel>;
}

/** LiteRT.js on its WebGPU accelerator, through its documented API, which is what uploads and reads back. */
export function liteRtOnGpu(api: LiteRtApi, script: string): Runtime {
  let started: Promise<unknown> | undefined;
  return async (bytes) => {
    started ??= api.loadLiteRt(script);
    await started;
    const unsigned = new Uint8Array(bytes);
    hideSignatures(unsigned);
    const model = await api.loadAndCompile(unsigned, { accelerator: "webgpu" });
    // Where it lacks an operator, it goes back to the CPU with only a warning.
    if (model.options.accelerator !== "webgpu" || !model.isFullyAccelerated) {
      model.delete();
      throw new Error("its WebGPU accelerator does not take the whole model");
    }
    const outputs = model.getOutputDetails().map(({ name, dtype, shape }) => ({ name, dtype, shape: [...shape] }));
    return {
      label: "LiteRT.js",
      threads: 1,
      outputNames: outputs.map(({ name }) => name),
      async run(inputs) {
        const given = inputs.map(({ data, shape }) => new api.Tensor(data, shape));
        const results = await model.run(given);
        const arrays = await Promise.all(results.map((result) => result.data()));
        for (const tensor of [...given, ...results]) tensor.delete();
        return outputs.map(({ dtype, shape }, i) => ({ dtype, shape, data: arrays[i] }) as Tensor);
      },
      dispose: () => model.delete(),
    };
  };
}
