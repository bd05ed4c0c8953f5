import type { Graph, Metadata } from "@kernlet/graph";

/**
 * What a graph from `readOnnx` says about its outputs: the class labels of each that stands for a ZipMap.
 * It is `undefined` if there is none.
 */
export function readOnnxMetadata({ subgraphs: [main] }: Graph): Metadata | undefined {
  const outputs = main.outputs.map((output) => {
    const { name, labels } = main.values[output];
    return labels ? ({ name, labels, labelsFor: "positions" } as const) : {};
  });
  return outputs.some(({ labels }) => labels)
    ? { inputs: main.inputs.map(() => ({})), outputs, problems: [] }
    : undefined;
}
