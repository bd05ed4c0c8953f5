import type { Graph, Value } from "@kernlet/graph";
import { formatShape, formatType, quote, type Shape } from "@kernlet/tensor-types";
import { wrongUsage } from "../failure.ts";
import { fits } from "../inputs/fit.ts";

/** A `--shape` argument. Without a name, it is for the only input that has a dynamic dimension, or the only input. */
interface GivenShape {
  readonly name?: string;
  readonly shape: Shape;
}

/** An input that callers pass, and the names under which it is known. */
interface Entrance {
  readonly subgraph: number;
  readonly value: number;
  readonly names: readonly string[];
}

function parseShape(text: string): GivenShape {
  const [, name, sizes] = /^(?:(.*)=)?\s*\[?\s*(\d+(?:\s*[,x]\s*\d+)*)\s*\]?\s*$/is.exec(text) ?? [];
  if (sizes === undefined) throw wrongUsage(`--shape takes NAME=SIZES, such as image=1,224,224,3; got ${quote(text)}`);
  return { name, shape: sizes.split(/[,x]/i).map(Number) };
}

function entrancesOf({ subgraphs, signatures }: Graph): Entrance[] {
  return [...new Set([0, ...signatures.map(({ subgraph }) => subgraph)])].flatMap((subgraph) =>
    subgraphs[subgraph].inputs.map((value) => {
      const ports = signatures.flatMap((signature) => (signature.subgraph === subgraph ? signature.inputs : []));
      const aliases = ports.filter((port) => port.value === value).map(({ name }) => name);
      return { subgraph, value, names: [subgraphs[subgraph].values[value].name, ...aliases] };
    }),
  );
}

function declaredIn({ subgraphs }: Graph, { subgraph, value }: Entrance): Value {
  return subgraphs[subgraph].values[value];
}

/** The shape that the `--shape` arguments give to each input that they name. */
function chooseShapes(
  graph: Graph,
  entrances: readonly Entrance[],
  texts: readonly string[],
): Map<Entrance, GivenShape> {
  const dynamic = entrances.filter((entrance) => declaredIn(graph, entrance).shape.includes(-1));
  const implied = dynamic.length > 0 ? dynamic : entrances;
  const chosen = new Map<Entrance, GivenShape>();
  for (const given of texts.map(parseShape)) {
    const { name } = given;
    const matches = name === undefined ? implied : entrances.filter(({ names }) => names.includes(name));
    if (matches.length === 0 || (name === undefined && matches.length > 1)) {
      const problem = name === undefined ? "--shape must name its input" : `there is no input ${quote(name)}`;
      throw wrongUsage(`${problem}; the model has ${entrances.map(({ names }) => quote(names[0])).join(", ")}`);
    }
    for (const entrance of matches) chosen.set(entrance, given);
  }
  return chosen;
}

/** The `--shape` arguments as `loadModel` takes them, which knows another subgraph's inputs only by a signature's names. */
export function shapesByName(graph: Graph, texts: readonly string[]): Record<string, Shape> {
  return Object.fromEntries(
    [...chooseShapes(graph, entrancesOf(graph), texts)].map(([{ subgraph, names }, { name, shape }]) => [
      subgraph === 0 ? (name ?? names[0]) : names[1],
      shape,
    ]),
  );
}

/** Gives dynamic inputs their shapes from the `--shape` arguments, which must keep the sizes that are declared. */
export function withGivenShapes(graph: Graph, texts: readonly string[]): Graph {
  const subgraphs = graph.subgraphs.map((subgraph) => ({ ...subgraph, values: [...subgraph.values] }));
  for (const [entrance, { shape }] of chooseShapes(graph, entrancesOf(graph), texts)) {
    const value = declaredIn(graph, entrance);
    if (!fits(shape, value.shape) && !value.anyRank) {
      throw wrongUsage(
        `input ${quote(value.name)} is ${formatType(value)}, and cannot take the shape ${formatShape(shape)}`,
      );
    }
    subgraphs[entrance.subgraph].values[entrance.value] = { ...value, shape, anyRank: false };
  }
  return { ...graph, subgraphs };
}
