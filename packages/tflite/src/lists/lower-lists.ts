import { type Graph, type Node, type Rule, rewriteGraph, type Subgraph, type Value } from "@kernlet/graph";
import { quote } from "@kernlet/tensor-types";
import { unsupported } from "../errors.ts";
import { findLists, type List } from "./find-lists.ts";
import { LIST_OPERATORS, type ListOperator } from "./operators.ts";

type Lists = ReadonlyMap<Value, List>;

/** Whether the operand at a position, where the outputs count back from -1, may be a list. */
function takesList({ operator, subgraphs }: Node, position: number): boolean {
  const row = LIST_OPERATORS.get(operator);
  if (row) return row.lists.includes(position);
  // Operators that Kernlet lacks are refused later, all in one error.
  return subgraphs !== undefined || /^(identity$|custom:|unsupported:)/.test(operator);
}

/** Refuses a list wherever it would be taken for the tensor that it becomes. */
function checkUses({ subgraphs, signatures }: Graph, lists: Lists): void {
  for (const index of new Set([0, ...signatures.map(({ subgraph }) => subgraph)])) {
    const { values, inputs, outputs } = subgraphs[index];
    const port = [...inputs, ...outputs].find((value) => lists.has(values[value]));
    if (port === undefined) continue;
    throw unsupported(`a tensor list as a model's input or output, ${quote(values[port].name)},`);
  }
  for (const { values, nodes } of subgraphs) {
    for (const node of nodes) {
      const isMisused = (value: number | undefined, position: number): boolean =>
        lists.has(values[value ?? -1]) && !takesList(node, position);
      if (node.inputs.some(isMisused) || node.outputs.some((value, i) => isMisused(value, -1 - i))) {
        throw unsupported(`${quote(node.label)} on a tensor list`);
      }
    }
  }
}

/**
 * Turns the tensor lists of a checked graph into tensors `[count, ...item]`, and the Flex operators on them into
 * Kernlet's. The file does not declare the type of a list, so this needs all subgraphs at once.
 */
export function lowerLists(graph: Graph): Graph {
  if (!graph.subgraphs.some(({ nodes }) => nodes.some(({ operator }) => LIST_OPERATORS.has(operator)))) return graph;
  const lists = findLists(graph);
  checkUses(graph, lists);
  const reserved = new Set<Value>();
  const retype = (value: Value): Value => {
    const list = lists.get(value);
    if (!list) return value;
    const retyped = { name: value.name, dtype: list.dtype ?? "float32", shape: [-1] };
    if (list.isReserved) reserved.add(retyped);
    return retyped;
  };
  const lower: Rule = {
    operators: [...LIST_OPERATORS.keys()],
    apply(draft, node) {
      const list = node.inputs[0] as number;
      const stacked = (itemShape: number | undefined): number =>
        reserved.has(draft.values[list]) ? draft.op("stackList", [list, itemShape]) : list;
      (LIST_OPERATORS.get(node.operator) as ListOperator).add(draft, node, stacked);
      return true;
    },
  };
  const subgraphs = graph.subgraphs.map((subgraph): Subgraph => ({ ...subgraph, values: subgraph.values.map(retype) }));
  return rewriteGraph({ ...graph, subgraphs }, [lower]);
}
