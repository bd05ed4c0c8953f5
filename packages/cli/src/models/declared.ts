import type { Graph, Node, Port, Subgraph } from "@kernlet/graph";
import { byteLength, elementCount, type Shape, typeOf } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";

/** The inputs and outputs of a model or of one of its signatures. */
export interface Ports {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
}

/** A model's inputs and outputs as its file declares them. */
export function declaredPorts({ subgraphs, signatures }: Graph): Ports & { signatures: Record<string, Ports> } {
  const describe = ({ values }: Subgraph, ports: readonly (Port | number)[]): TensorInfo[] =>
    ports.map((port) =>
      typeof port === "number"
        ? { name: values[port].name, ...typeOf(values[port]) }
        : { name: port.name, ...typeOf(values[port.value]) },
    );
  const both = (subgraph: Subgraph, { inputs, outputs }: Subgraph | Graph["signatures"][number]): Ports => ({
    inputs: describe(subgraph, inputs),
    outputs: describe(subgraph, outputs),
  });
  return {
    ...both(subgraphs[0], subgraphs[0]),
    signatures: Object.fromEntries(signatures.map((entry) => [entry.name, both(subgraphs[entry.subgraph], entry)])),
  };
}

/** How often each operator occurs, the commonest first. */
export function countOperators({ subgraphs, operatorCounts }: Graph): { name: string; count: number }[] {
  const counts = new Map<string, number>();
  for (const { label } of subgraphs.flatMap(({ nodes }) => nodes)) counts.set(label, (counts.get(label) ?? 0) + 1);
  return [...(operatorCounts ?? counts)]
    .map(([name, count]) => ({ name, count }))
    .sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}

/** The number and size of a model's constants for each data type, the largest first. Strings are left out. */
export function countConstants({ subgraphs }: Graph): { dtype: string; values: number; bytes: number }[] {
  const totals = new Map<string, { dtype: string; values: number; bytes: number }>();
  for (const value of subgraphs.flatMap(({ values }) => values)) {
    const { dtype, shape, read } = value;
    if (!read || dtype === "string") continue;
    const { values, bytes } = totals.get(dtype) ?? { values: 0, bytes: 0 };
    totals.set(dtype, { dtype, values: values + elementCount(shape), bytes: bytes + byteLength(value) });
  }
  return [...totals.values()].sort((a, b) => b.bytes - a.bytes);
}

function multiplyAddsOf({ values }: Subgraph, { operator, inputs, outputs }: Node): number {
  const shapeOf = (value?: number): Shape => (value === undefined ? [] : values[value].shape.map(Math.abs));
  const [weights, results] = [shapeOf(inputs[1]), elementCount(shapeOf(outputs[0]))];
  if (operator === "conv2d" || operator === "fullyConnected") return results * elementCount(weights.slice(1));
  return operator === "depthwiseConv2d" ? results * elementCount(weights.slice(0, -1)) : 0;
}

/** The multiply-adds of the main graph's convolutions and fully connected layers, by their declared shapes. */
export function estimateMultiplyAdds({ subgraphs: [main] }: Graph): number {
  return main.nodes.reduce((sum, node) => sum + multiplyAddsOf(main, node), 0);
}
