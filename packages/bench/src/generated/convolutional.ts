import type { Shape } from "@kernlet/tensor-types";
import { noise, weights } from "./noise.ts";
import { floats, integers, SubgraphWriter, writeTflite } from "./tflite-writer.ts";

const SAME_PADDING = { byte: 0 };
const RELU = { byte: 1 };

/** Adds 3 by 3 convolutions with ReLU, one for each number of output channels. */
function convolve(graph: SubgraphWriter, first: number, channels: readonly number[]): number {
  return channels.reduce((x, outputs, layer) => {
    const { shape } = graph.tensors[x];
    const [filter, bias] = [weights([outputs, 3, 3, shape[3]], layer), noise([outputs], layer, 0.1)];
    const inputs = [x, graph.constant(filter), graph.constant(bias)];
    return graph.apply("CONV_2D", inputs, floats(...shape.with(3, outputs)), [SAME_PADDING, 1, 1, RELU]);
  }, first);
}

/** A stack of 3 by 3 convolutions, from images of `shape` through each number of channels in turn. */
export function convolutions(shape: Shape, channels: readonly number[]): Uint8Array {
  const graph = new SubgraphWriter();
  graph.outputs = [convolve(graph, graph.input(floats(...shape)), channels)];
  return writeTflite(graph);
}

/** Three convolutions, a mean and a dense layer, from any batch of 16 by 16 images to 10 scores each. */
export function classifier(): Uint8Array {
  const graph = new SubgraphWriter();
  const features = convolve(graph, graph.input(floats(-1, 16, 16, 3)), [16, 16, 16]);
  const mean = graph.apply("MEAN", [features, graph.ints([1, 2])], floats(-1, 16));
  graph.outputs = [graph.apply("FULLY_CONNECTED", [mean, graph.constant(weights([10, 16], 0)), -1], floats(-1, 10))];
  return writeTflite(graph);
}

/** A 4 by 4 transposed convolution, which doubles the sides of an image of any size. */
export function upsampler(channels: number): Uint8Array {
  const graph = new SubgraphWriter();
  const image = floats(1, -1, -1, channels);
  const x = graph.input(image);
  const doubled = graph.apply("MUL", [graph.apply("SHAPE", [x], integers(4)), graph.ints([1, 2, 2, 1])], integers(4));
  const filter = graph.constant(weights([channels, 4, 4, channels], 0));
  graph.outputs = [graph.apply("TRANSPOSE_CONV", [doubled, filter, x], image, [SAME_PADDING, 2, 2])];
  return writeTflite(graph);
}
