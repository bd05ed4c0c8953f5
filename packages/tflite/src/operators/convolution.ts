import type { Attributes } from "@kernlet/graph";
import { damaged, unsupported } from "../errors.ts";
import type { Table } from "../format/flatbuffer.ts";
import { activation, activationOf, choice, padding, pair } from "./options.ts";
import type { Rows, Source } from "./row.ts";

/** The options that every sliding window starts with, and its fused activation. */
function sliding(options: Table, activationField: number): Attributes {
  return { padding: padding(options, 0), strides: pair(options, 1), activation: activation(options, activationField) };
}

/** The options of a 3-D convolution, whose strides and dilations come as depth, width, height. */
function volumetric(options: Table): Attributes {
  return {
    padding: padding(options, 0),
    strides: [options.int32(1), ...pair(options, 2)],
    activation: activation(options, 4),
    dilations: [options.int32(5, 1), ...pair(options, 6, 1)],
  };
}

function pooling(options: Table): Attributes {
  return { ...sliding(options, 5), window: pair(options, 3) };
}

function fullyConnected(options: Table): Attributes {
  if (options.byte(1) !== 0) throw unsupported("the shuffled format of weights");
  return { activation: activation(options, 0), keepDims: options.bool(2) };
}

/** MediaPipe's options are raw int32s. They start with the padding (counted from 1), and the strides in width and height. */
function mediaPipeOptions({ customOptions }: Source, count: number): [sliding: Attributes, rest: number[]] {
  if (customOptions.length < 4 * count) {
    throw damaged(`the options need ${4 * count} bytes, but have ${customOptions.length}`);
  }
  const [mode, width, height, ...rest] = new Int32Array(customOptions.slice(0, 4 * count).buffer);
  return [{ padding: choice("padding", mode - 1, ["same", "valid"]), strides: [height, width] }, rest];
}

function mediaPipeUnpooling(options: Table, source: Source): Attributes {
  const { window, strides } = mediaPipePooling(options, source);
  return { window, strides };
}

function mediaPipePooling(_: Table, source: Source): Attributes {
  const [moves, [width, height, fused]] = mediaPipeOptions(source, 6);
  return { ...moves, window: [height, width], activation: activationOf(fused) };
}

/** Convolution, pooling, resizing and matrix products. */
export const convolution: Rows = {
  CONV_2D: {
    operator: "conv2d",
    signedWeights: true,
    options: 1,
    attributes: (options) => ({ ...sliding(options, 3), dilations: pair(options, 4, 1) }),
  },
  DEPTHWISE_CONV_2D: {
    operator: "depthwiseConv2d",
    options: 2,
    attributes: (options) => ({ ...sliding(options, 4), dilations: pair(options, 5, 1) }),
  },
  TRANSPOSE_CONV: {
    operator: "transposeConv2d",
    options: 49,
    attributes: (options) => sliding(options, 3),
    inputs: () => [2, 1, 3, 0],
  },
  CONV_3D: { operator: "conv3d", options: 106, attributes: volumetric },
  CONV_3D_TRANSPOSE: { operator: "transposeConv3d", options: 106, attributes: volumetric, inputs: () => [2, 1, 3, 0] },
  "custom:Convolution2DTransposeBias": {
    operator: "transposeConv2d",
    attributes: (_, source) => mediaPipeOptions(source, 3)[0],
  },
  FULLY_CONNECTED: { operator: "fullyConnected", signedWeights: true, options: 8, attributes: fullyConnected },
  BATCH_MATMUL: {
    operator: "matmul",
    options: 101,
    attributes: (options) => ({ transposeA: options.bool(0), transposeB: options.bool(1) }),
  },
  AVERAGE_POOL_2D: { operator: "averagePool2d", options: 5, attributes: pooling },
  MAX_POOL_2D: { operator: "maxPool2d", options: 5, attributes: pooling },
  L2_POOL_2D: { operator: "l2Pool2d", options: 5, attributes: pooling },
  "custom:MaxPoolingWithArgmax2D": { operator: "maxPoolWithPlaces2d", attributes: mediaPipePooling },
  "custom:MaxUnpooling2D": { operator: "maxUnpool2d", attributes: mediaPipeUnpooling },
  RFFT2D: { operator: "rfft2d" },
  RESIZE_NEAREST_NEIGHBOR: {
    operator: "resizeNearest",
    options: 74,
    attributes: (options) => ({ alignCorners: options.bool(0), halfPixelCenters: options.bool(1) }),
  },
  RESIZE_BILINEAR: {
    operator: "resizeBilinear",
    options: 15,
    attributes: (options) => ({ alignCorners: options.bool(2), halfPixelCenters: options.bool(3) }),
  },
};
