import type { Graph, Metadata, TensorMetadata } from "@kernlet/graph";

/**
 * What a graph from `readOnnx` says about its inputs and outputs: the names of their dimensions, and the class labels
 * of each output that stands for a ZipMap. It also has the file's properties, and is `undefined` if there is none of these.
 */
export function readOnnxMetadata({ subgraphs: [main], metadata }: Graph): Metadata | undefined {
  const describe = (index: number): TensorMetadata => {
    const { name, labels, dimensionNames } = main.values[index];
    return { ...(labels && { name, labels, labelsFor: "positions" }), ...(dimensionNames && { dimensionNames }) };
  };
  const [inputs, outputs] = [main.inputs.map(describe), main.outputs.map(describe)];
  if (metadata.size > 0) {
    const properties = Object.fromEntries([...metadata].map(([key, bytes]) => [key, new TextDecoder().decode(bytes)]));
    return { properties, inputs, outputs, problems: [] };
  }
  return [...inputs, ...outputs].some(({ labels, dimensionNames }) => labels ?? dimensionNames)
    ? { inputs, outputs, problems: [] }
    : undefined;
}
