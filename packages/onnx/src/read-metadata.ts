import type { Graph, Metadata, TensorMetadata } from "@kernlet/graph";

/**
 * What a graph from `readOnnx` says about its inputs and outputs: the names of their dimensions, and the class labels
 * of each output that stands for a ZipMap. It is `undefined` if there is neither.
 */
export function readOnnxMetadata({ subgraphs: [main] }: Graph): Metadata | undefined {
  const describe = (index: number): TensorMetadata => {
    const { name, labels, dimensionNames } = main.values[index];
    return { ...(labels && { name, labels, labelsFor: "positions" }), ...(dimensionNames && { dimensionNames }) };
  };
  const [inputs, outputs] = [main.inputs.map(describe), main.outputs.map(describe)];
  return [...inputs, ...outputs].some(({ labels, dimensionNames }) => labels ?? dimensionNames)
    ? { inputs, outputs, problems: [] }
    : undefined;
}
