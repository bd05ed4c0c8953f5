import type { Graph, Node, Value } from "@kernlet/graph";
import { type DataType, quote } from "@kernlet/tensor-types";
import { damaged, unsupported } from "../errors.ts";
import { LIST_OPERATORS, type ListOperator } from "./operators.ts";

/** What holds for a list, and for all that are made from it or take its place in a loop or a branch. */
export interface List {
  /** Unknown if no item is ever written or read. */
  dtype?: DataType;
  isReserved?: boolean;
}

type Link = readonly [Value, Value];

/** The file declares a list as a variant, which is read as a handle. */
function isHandle({ dtype, shape, read }: Value): boolean {
  return dtype === "string" && shape.length === 0 && !read;
}

/** The operands of a list operator's node, with its output last. */
function operandsOf(values: readonly Value[], { label, inputs, outputs }: Node, { arity }: ListOperator): Value[] {
  if (inputs.length !== arity || inputs.includes(undefined) || outputs.length !== 1) {
    throw damaged(`${quote(label)} needs ${arity} inputs and 1 output`);
  }
  return [...(inputs as number[]), ...outputs].map((value) => values[value]);
}

/** The pairs of values that a node hands from one to the other. */
function linksOf({ subgraphs }: Graph, values: readonly Value[], node: Node): Link[] {
  const pairs = (own: Node["inputs"], others: Node["inputs"], theirs = values): Link[] =>
    own.flatMap((value, i) => {
      const link = [values[value ?? -1], theirs[others[i] ?? -1]] as const;
      return link[0] && link[1] ? [link] : [];
    });
  const row = LIST_OPERATORS.get(node.operator);
  if (node.operator === "identity" || row?.lists.length === 2) return pairs(node.outputs, node.inputs);
  const args = node.operator === "if" ? node.inputs.slice(1) : node.inputs;
  const isLoop = node.operator === "while";
  const inner = (node.subgraphs ?? []).flatMap((index, position) => {
    const callee = subgraphs[index];
    const results = isLoop && position === 0 ? [] : pairs(node.outputs, callee.outputs, callee.values);
    return [...pairs(args, callee.inputs, callee.values), ...results];
  });
  return isLoop ? [...inner, ...pairs(node.inputs, node.outputs)] : inner;
}

function linkedValues(graph: Graph): Map<Value, Value[]> {
  const linked = new Map<Value, Value[]>();
  const add = (from: Value, to: Value): unknown => linked.get(from)?.push(to) ?? linked.set(from, [to]);
  for (const { values, nodes } of graph.subgraphs) {
    for (const [a, b] of nodes.flatMap((node) => linksOf(graph, values, node))) {
      add(a, b);
      add(b, a);
    }
  }
  return linked;
}

/** Finds the values of a checked graph that are lists, through all subgraphs, and the types of their items. */
export function findLists(graph: Graph): Map<Value, List> {
  const linked = linkedValues(graph);
  const lists = new Map<Value, List>();
  const spread = (start: Value): List => {
    const list: List = {};
    // A set's iterator also visits what is added on the way.
    const reached = new Set([start]);
    for (const value of reached) {
      if (!isHandle(value)) throw damaged(`${quote(value.name)} is used as a tensor list, but is not declared as one`);
      lists.set(value, list);
      for (const other of linked.get(value) ?? []) reached.add(other);
    }
    return list;
  };
  for (const { values, nodes } of graph.subgraphs) {
    for (const node of nodes) {
      const row = LIST_OPERATORS.get(node.operator);
      if (!row) continue;
      const operands = operandsOf(values, node, row);
      const value = operands.at(row.lists[0]) as Value;
      const list = lists.get(value) ?? spread(value);
      list.isReserved ||= row.reserves;
      const dtype = row.items === undefined ? undefined : operands.at(row.items)?.dtype;
      if (dtype === "string") throw unsupported(`a tensor list of strings or of lists, ${quote(value.name)},`);
      if (dtype && list.dtype && dtype !== list.dtype) {
        throw unsupported(`a tensor list of both ${list.dtype} and ${dtype}, ${quote(value.name)},`);
      }
      list.dtype ??= dtype;
    }
  }
  return lists;
}
