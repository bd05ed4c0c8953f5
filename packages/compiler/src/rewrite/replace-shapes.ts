import { type Graph, graphLimits } from "@kernlet/graph";
import { KernletError, quote, type Shape } from "@kernlet/tensor-types";
import { mainPorts } from "../entries.ts";

function checkSizes(name: string, shape: Shape): Shape {
  const sizes = Array.isArray(shape) && shape.length <= graphLimits.rank ? [...shape] : undefined;
  if (sizes?.every((size) => Number.isSafeInteger(size) && size >= -1)) return sizes;
  const expected = `up to ${graphLimits.rank} sizes, with -1 for an open one`;
  throw new KernletError("InvalidShape", `the shape of ${quote(name)} must be a list of ${expected}`);
}

/** Replaces the declared shapes of inputs, which go by their own names or by those of any signature. */
export function replaceShapes(graph: Graph, shapes: Readonly<Record<string, Shape>>): Graph {
  if (typeof shapes !== "object" || shapes === null || Array.isArray(shapes)) {
    throw new KernletError("InvalidArgument", "shapes must be an object with a shape for each input's name");
  }
  const own = mainPorts(graph.subgraphs[0]).inputs.map((port) => ({ ...port, subgraph: 0 }));
  const signed = graph.signatures.flatMap(({ subgraph, inputs }) => inputs.map((port) => ({ ...port, subgraph })));
  const subgraphs = graph.subgraphs.map((subgraph) => ({ ...subgraph, values: [...subgraph.values] }));
  for (const [name, shape] of Object.entries(shapes)) {
    // As in a run, an input's own name hides the same name that a signature gives to its neighbour.
    const isOwn = own.some((port) => port.name === name);
    const matches = [...own, ...signed.filter(({ subgraph }) => !isOwn || subgraph > 0)].filter(
      (port) => port.name === name,
    );
    if (matches.length === 0) {
      const names = [...new Set([...own, ...signed].map((port) => quote(port.name)))].join(", ") || "none";
      throw new KernletError("UnknownInput", `shapes names ${quote(name)}, but the model's inputs are ${names}`);
    }
    for (const { subgraph, value } of matches) {
      const { exampleShape: _, anyRank: __, ...declared } = subgraphs[subgraph].values[value];
      subgraphs[subgraph].values[value] = { ...declared, shape: checkSizes(name, shape) };
    }
  }
  return { ...graph, subgraphs };
}
