import type { Graph, Value } from "@kernlet/graph";
import type { CompiledModel } from "@kernlet/runtime";
import { formatType, KernletError, quote } from "@kernlet/tensor-types";

function fixed(input: Value): Value {
  const [batch, ...rest] = input.shape;
  const isOnlyBatchOpen = batch === -1 && rest.length > 0 && !rest.includes(-1);
  return { ...input, shape: isOnlyBatchOpen ? [1, ...rest] : input.shape, anyRank: false };
}

/** Gives inputs the shapes that they have unless `shapes` says otherwise: a batch is 1, and an open rank a scalar's. */
export function withFixedShapes(graph: Graph): Graph {
  const entered = new Set([0, ...graph.signatures.map(({ subgraph }) => subgraph)]);
  const subgraphs = graph.subgraphs.map((subgraph, index) => {
    const inputs = new Set(entered.has(index) ? subgraph.inputs : []);
    return { ...subgraph, values: subgraph.values.map((value, i) => (inputs.has(i) ? fixed(value) : value)) };
  });
  return { ...graph, subgraphs };
}

/** @throws `MissingShape` for an input that has an open size still. */
export function refuseOpenInputs({ main, signatures }: CompiledModel): void {
  const open = [main, ...signatures].flatMap(({ inputs }) => inputs).find(({ shape }) => shape.includes(-1));
  if (open) throw new KernletError("MissingShape", `input ${quote(open.name)} is ${formatType(open)}: give its sizes`);
}
