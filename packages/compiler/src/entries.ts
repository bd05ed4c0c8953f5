import type { Graph, Port as GraphPort, Subgraph } from "@kernlet/graph";
import type { Entry, Port } from "@kernlet/runtime";
import { type TensorType, typeOf } from "@kernlet/tensor-types";

/** A subgraph's own inputs and outputs, under the names of their values. */
export function mainPorts({
  values,
  inputs,
  outputs,
}: Subgraph): Pick<Graph["signatures"][number], "inputs" | "outputs"> {
  const portOf = (value: number): GraphPort => ({ name: values[value].name, value });
  return { inputs: inputs.map(portOf), outputs: outputs.map(portOf) };
}

/** Gives a repeated name a number: `x`, `x_1`. */
function withUniqueNames(ports: readonly Port[]): Port[] {
  const taken = new Set(ports.map(({ name }) => name));
  const nextNumber = new Map<string, number>();
  return ports.map((port) => {
    let number = nextNumber.get(port.name) ?? 0;
    while (number > 0 && taken.has(`${port.name}_${number}`)) number++;
    nextNumber.set(port.name, number + 1);
    const name = number === 0 ? port.name : `${port.name}_${number}`;
    taken.add(name);
    return { ...port, name };
  });
}

/** @param resultTypes The inferred types, which beat the declared ones where they are known. */
export function entryOf(
  callee: number,
  subgraph: Subgraph,
  ports: ReturnType<typeof mainPorts>,
  resultTypes: readonly (TensorType | undefined)[],
): Entry {
  const describe = (list: readonly GraphPort[], order: readonly number[], inferred: typeof resultTypes): Port[] => {
    const positions = new Map(order.map((value, position) => [value, position]));
    return withUniqueNames(
      list.map(({ name, value }) => {
        const position = positions.get(value) as number;
        return { name, ...typeOf(inferred[position] ?? subgraph.values[value]), position };
      }),
    );
  };
  return {
    callee,
    inputs: describe(ports.inputs, subgraph.inputs, []),
    outputs: describe(ports.outputs, subgraph.outputs, resultTypes),
  };
}
