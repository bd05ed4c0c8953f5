import { quote } from "@kernlet/tensor-types";
import { invalid, overLimit } from "./errors.ts";
import type { Intrinsic, Node, Subgraph } from "./graph.ts";
import { graphLimits } from "./limits.ts";

type Arity = readonly [inputs: number, outputs: number];

/** From an intrinsic's counts of inputs and outputs: the counts that it must have, then those of each subgraph. */
const ARITIES: Readonly<Record<Intrinsic, (inputs: number, outputs: number) => readonly Arity[]>> = {
  call: (inputs, outputs) => [
    [inputs, outputs],
    [inputs, outputs],
  ],
  if: (inputs, outputs) => [
    [Math.max(inputs, 1), outputs],
    [inputs - 1, outputs],
    [inputs - 1, outputs],
  ],
  while: (inputs) => [
    [inputs, inputs],
    [inputs, 1],
    [inputs, inputs],
  ],
  readVariable: () => [[1, 1]],
  assignVariable: () => [[2, 0]],
  importTable: () => [[3, 0]],
  findInTable: () => [[3, 1]],
  tableSize: () => [[1, 1]],
};

/** The subgraph at `index`, which must exist. */
export function subgraphAt(subgraphs: readonly Subgraph[], index: number): Subgraph {
  if (!subgraphs[index]) throw invalid(`subgraph ${index} is needed, but there are ${subgraphs.length} subgraphs`);
  return subgraphs[index];
}

function checkIntrinsic(node: Node, subgraphs: readonly Subgraph[]): void {
  const label = quote(node.label);
  const expect = (what: string, { inputs, outputs }: Node | Subgraph, [takes, gives]: Arity): void => {
    if (inputs.length === takes && outputs.length === gives) return;
    throw invalid(`${what} needs ${takes} inputs and ${gives} outputs, but has ${inputs.length} and ${outputs.length}`);
  };
  const [own, ...ofCallees] = ARITIES[node.operator as Intrinsic](node.inputs.length, node.outputs.length);
  const callees = node.subgraphs ?? [];
  expect(label, node, own);
  if (node.inputs.includes(undefined)) throw invalid(`${label} has an input left out`);
  if (callees.length !== ofCallees.length) {
    throw invalid(`${label} needs ${ofCallees.length} subgraphs, but has ${callees.length}`);
  }
  for (const [position, callee] of callees.entries()) {
    expect(`subgraph ${callee}, which ${label} runs,`, subgraphAt(subgraphs, callee), ofCallees[position]);
  }
}

/** How deep and how large a subgraph is, with all that it runs. */
interface Extent {
  depth: number;
  nodes: number;
}

/** Checks the intrinsics' arguments, and that subgraphs run one another without recursion and within the limits. */
export function checkCalls(subgraphs: readonly Subgraph[]): void {
  const extents: Extent[] = [];
  const path: number[] = [];
  const measure = (index: number): Extent => {
    if (path.includes(index)) throw invalid(`endless recursion through subgraphs ${[...path, index].join(", ")}`);
    // Checked on the way down, so that the limit also bounds this function's own recursion.
    if (path.length + (extents[index]?.depth ?? 1) > graphLimits.nesting) {
      throw overLimit("the nesting of subgraphs", graphLimits.nesting);
    }
    if (extents[index]) return extents[index];
    const { nodes } = subgraphAt(subgraphs, index);
    const extent = { depth: 1, nodes: nodes.length };
    path.push(index);
    for (const node of nodes) {
      for (const callee of node.subgraphs ?? []) {
        const inner = measure(callee);
        extent.depth = Math.max(extent.depth, inner.depth + 1);
        extent.nodes += inner.nodes;
      }
      if (Object.hasOwn(ARITIES, node.operator)) checkIntrinsic(node, subgraphs);
    }
    path.pop();
    if (extent.nodes > graphLimits.nodes) {
      throw overLimit(`the number of nodes in and under subgraph ${index}`, graphLimits.nodes);
    }
    extents[index] = extent;
    return extent;
  };
  for (const index of subgraphs.keys()) measure(index);
}
