import type { Tensor } from "@kernlet/tensor-types";
import type { Port, TensorInfo } from "./program.ts";

/** A model's outputs by name. They are the caller's to keep. */
export type Outputs = Record<string, Tensor>;

/** What users see of a port. It is theirs to change, so it shares nothing with the model. */
export function infoOf({ position: _, ...info }: Port): TensorInfo {
  return JSON.parse(JSON.stringify(info));
}

/** Lets outputs be read under their aliases too. Those are not listed, so each output is still met once. */
export function withAliases(outputs: Outputs, ports: readonly TensorInfo[]): Outputs {
  for (const { name, aliases = [] } of ports) {
    for (const alias of aliases) {
      Object.defineProperty(outputs, alias, { value: outputs[name], writable: true, configurable: true });
    }
  }
  return outputs;
}

/** A result whose shape the caller may change. This runs for each output, where a spread would cost more. */
export function withOwnShape({ dtype, shape, data, quantization }: Tensor): Tensor {
  const own = shape.slice();
  return (quantization ? { dtype, shape: own, quantization, data } : { dtype, shape: own, data }) as Tensor;
}
