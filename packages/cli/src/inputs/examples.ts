import { convert, type QuantizedType, quantize } from "@kernlet/convert";
import type { Graph } from "@kernlet/graph";
import { type Shape, type Tensor, zeros } from "@kernlet/tensor-types";
import type { Signature, TensorInfo } from "kernlet";

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
/** The side of an image whose size is open. Networks halve it five times, and few take a single pixel. */
const IMAGE_SIDE = 224;

/** ONNX files give no example of their open sizes. */
function guessShape(shape: Shape): Shape {
  const channelAxis = shape.length === 4 ? [3, 1].find((axis) => shape[axis] === 1 || shape[axis] === 3) : undefined;
  return shape.map((size, axis) => (size !== -1 ? size : axis > 0 && channelAxis ? IMAGE_SIDE : 1));
}

function exampleInput({ dtype, quantization }: TensorInfo, shape: Shape): Tensor {
  // Plain integers may be indices, for which only 0 is always safe.
  if (dtype === "string" || dtype === "complex64" || !(quantization || dtype.includes("float"))) {
    return zeros(dtype, shape);
  }
  const reals = zeros("float32", shape);
  for (let i = 0; i < reals.data.length; i++) reals.data[i] = (i * GOLDEN_RATIO) % 1;
  return dtype.includes("int") && quantization
    ? quantize(reals, dtype as QuantizedType, quantization)
    : convert(reals, dtype);
}

/**
 * Made-up inputs for the main graph, or for the signature called `name`: real numbers spread over 0 to 1, and
 * otherwise zeros. Dynamic dimensions take the sizes that the file gives as its example, if it does.
 */
export function exampleInputs(graph: Graph, { inputs }: Pick<Signature, "inputs">, name?: string): Tensor[] {
  const declared = graph.signatures.find((signature) => signature.name === name);
  const subgraph = graph.subgraphs[declared?.subgraph ?? 0];
  const values = declared?.inputs.map(({ value }) => value) ?? subgraph.inputs;
  return inputs.map((input, i) =>
    exampleInput(
      input,
      (input.shape.includes(-1) && subgraph.values[values[i]].exampleShape) || guessShape(input.shape),
    ),
  );
}
