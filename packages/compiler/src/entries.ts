import type { Port as GraphPort, Signature, Subgraph } from "@kernlet/graph";
import type { Entry, Port } from "@kernlet/runtime";
import { type TensorType, typeOf } from "@kernlet/tensor-types";

type Ports = Pick<Signature, "inputs" | "outputs">;

/** Gives a repeated name a number: `x`, `x_1`. */
function withUniqueNames(ports: readonly GraphPort[]): GraphPort[] {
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

/** A subgraph's own inputs and outputs, under the names of their values. */
export function mainPorts({ values, inputs, outputs }: Subgraph): Ports {
  const portsOf = (list: readonly number[]): GraphPort[] =>
    withUniqueNames(list.map((value) => ({ name: values[value].name, value })));
  return { inputs: portsOf(inputs), outputs: portsOf(outputs) };
}

/** The names that `others` give to each value, but for those that are taken. */
function aliasesByValue(ports: readonly GraphPort[], others: readonly GraphPort[]): Map<number, string[]> {
  const taken = new Set(ports.map(({ name }) => name));
  const aliases = new Map<number, string[]>();
  for (const { name, value } of others) {
    if (!taken.has(name)) aliases.get(value)?.push(name) ?? aliases.set(value, [name]);
    taken.add(name);
  }
  return aliases;
}

/**
 * @param resultTypes The inferred types, which beat the declared ones where they are known.
 * @param synonyms Signatures of the same subgraph, whose names are to work too.
 */
export function entryOf(
  callee: number,
  subgraph: Subgraph,
  ports: Ports,
  resultTypes: readonly (TensorType | null | undefined)[],
  synonyms: readonly Ports[] = [],
): Entry {
  const describe = (side: keyof Ports, inferred: typeof resultTypes): Port[] => {
    const positions = new Map(subgraph[side].map((value, position) => [value, position]));
    const unclaimed = aliasesByValue(
      ports[side],
      synonyms.flatMap((other) => other[side]),
    );
    return ports[side].map(({ name, value }) => {
      const position = positions.get(value) as number;
      const aliases = unclaimed.get(value);
      unclaimed.delete(value);
      const anyRank = side === "inputs" && subgraph.values[value].anyRank;
      const type = typeOf(inferred[position] ?? subgraph.values[value]);
      return { name, ...type, ...(aliases && { aliases }), ...(anyRank && { anyRank }), position };
    });
  };
  return { callee, inputs: describe("inputs", []), outputs: describe("outputs", resultTypes) };
}
