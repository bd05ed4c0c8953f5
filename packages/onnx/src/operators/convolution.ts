import type { Attributes, Value } from "@kernlet/graph";
import { damaged } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { perAxis, windowOptions } from "./windows.ts";

/** The options of a convolution. */
export function convolutionOptions(n: NodeReader): Attributes {
  return { ...windowOptions(n), groups: n.int("group", 1), window: perAxis(n, "kernel_shape") };
}

export function convolve(n: NodeReader): Value {
  return n.op("convolution", [n.input(0), n.input(1), n.optional(2)], convolutionOptions(n));
}

function clipped(n: NodeReader, x: Value, least: number, most: number): Value {
  return n.op("minimum", [n.op("maximum", [x, least]), most]);
}

/** The activation that ONNX Runtime has fused into a node. */
export function activate(n: NodeReader, x: Value, parameters = n.floats("activation_params", [])): Value {
  const parameter = (position: number): number => {
    if (position >= parameters.length) throw damaged("the activation lacks a parameter");
    return parameters[position];
  };
  const activations = {
    "": () => x,
    Relu: () => n.op("relu", [x]),
    Tanh: () => n.op("tanh", [x]),
    Sigmoid: () => n.op("sigmoid", [x]),
    HardSwish: () => n.op("hardSwish", [x]),
    LeakyRelu: () => n.op("leakyRelu", [x], { alpha: parameter(0) }),
    Clip: () => clipped(n, x, parameter(0), parameter(1)),
    HardSigmoid: () => clipped(n, n.op("add", [n.op("multiply", [x, parameter(0)]), parameter(1)]), 0, 1),
  };
  return n.choice("activation", activations, "")();
}

export const convolution: Rows = {
  Conv: convolve,
  ConvTranspose(n) {
    const options = convolutionOptions(n);
    const [outputPadding, shape] = [perAxis(n, "output_padding"), perAxis(n, "output_shape")];
    // Some exporters list the batches and the channels too.
    const rank = (perAxis(n, "kernel_shape") ?? perAxis(n, "strides"))?.length;
    const size = rank && shape?.length === rank + 2 ? shape.slice(2) : shape;
    return n.op("transposeConvolution", [n.input(0), n.input(1), n.optional(2)], { ...options, outputPadding, size });
  },
  "com.microsoft.FusedConv"(n) {
    const [sums, residual] = [convolve(n), n.optional(3)];
    return activate(n, residual ? n.op("add", [sums, residual]) : sums);
  },
};
