import type { Rule, Value } from "@kernlet/graph";
import { elementCount, type Tensor, tensor } from "@kernlet/tensor-types";

function isFloats(value: Value | undefined, count?: number): value is Required<Value> {
  return (
    value?.read !== undefined &&
    value.dtype === "float32" &&
    (count ?? elementCount(value.shape)) === elementCount(value.shape)
  );
}

function floatsOf(value: Required<Value>): Float32Array {
  return value.read().data as Float32Array;
}

function scaledFilter(filter: Required<Value>, scales: Float32Array): Tensor {
  const weights = floatsOf(filter).slice();
  const each = weights.length / scales.length;
  for (let output = 0; output < scales.length; output++) {
    for (let i = output * each, end = i + each; i < end; i++) weights[i] *= scales[output];
  }
  return tensor("float32", filter.shape, weights);
}

/** Folds a batch normalisation into the weights of the convolution before it. */
export const foldScaling: Rule = {
  operators: ["scaleChannels"],
  apply(draft, { label, inputs, outputs }) {
    const layer = draft.soleWriter(inputs[0], "convolution");
    if (!layer || layer.attributes.activation) return false;
    const [, filter, bias, , scale, offset] = [0, 1, 2]
      .map((i) => layer.inputs[i])
      .concat(inputs)
      .map((value) => draft.values[value ?? -1]);
    const count = filter?.shape[0];
    if (!isFloats(filter) || !isFloats(scale, count) || !isFloats(offset, count) || (bias && !isFloats(bias, count)))
      return false;
    const [scales, biases] = [floatsOf(scale), bias && floatsOf(bias)];
    const offsets = floatsOf(offset).map((x, output) => x + (biases?.[output] ?? 0) * scales[output]);
    const weights = draft.value({ ...filter, read: () => scaledFilter(filter, scales) });
    draft.label = `${layer.label} + ${label}`;
    draft.node(
      "convolution",
      [layer.inputs[0], weights, draft.constant(tensor("float32", [count], offsets))],
      outputs,
      layer.attributes,
    );
    return true;
  },
};
