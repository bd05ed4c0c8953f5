import type { Value } from "@kernlet/graph";
import { elementCount, tensor } from "@kernlet/tensor-types";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";

/** The scale and the offset that the statistics come to. Constant ones need no kernel, and can fold into weights. */
function termsOf(n: NodeReader, parameters: readonly Value[], epsilon: number): Value[] {
  const count = elementCount(parameters[0].shape);
  if (!parameters.every(({ read, dtype, shape }) => read && dtype === "float32" && elementCount(shape) === count)) {
    const [gain, bias, mean, variance] = parameters.map((value) => n.cast(value, n.input().dtype));
    const scale = n.op("divide", [gain, n.op("sqrt", [n.op("add", [variance, epsilon])])]);
    return [scale, n.op("subtract", [bias, n.op("multiply", [mean, scale])])];
  }
  const [gains, biases, means, variances] = parameters.map(({ read }) => read?.().data as Float32Array);
  const scales = gains.map((gain, i) => gain / Math.sqrt(variances[i] + epsilon));
  const offsets = biases.map((bias, i) => bias - means[i] * scales[i]);
  return [scales, offsets].map((data) => n.cast(n.writer.constant(tensor("float32", [count], data)), n.input().dtype));
}

export const batchNormalization: Rows = {
  BatchNormalization(n) {
    n.ignore("momentum", "is_test");
    if (n.flag("training_mode")) throw new Unsupported("training");
    if (!n.flag("spatial", true)) throw new Unsupported("spatial 0");
    const parameters = [1, 2, 3, 4].map((position) => n.input(position));
    return n.op("scaleChannels", [n.input(), ...termsOf(n, parameters, n.float("epsilon", 1e-5))]);
  },
};
