import { formatShape, quote } from "@kernlet/tensor-types";
import { invalid, overLimit } from "./errors.ts";
import type { Node, Subgraph } from "./graph.ts";
import { graphLimits } from "./limits.ts";

/** Says why `reader` finds `value` unwritten. */
function whyUnwritten(nodes: readonly Node[], reader: Node, value: number): string {
  const writers = new Map<number | undefined, Node>();
  for (const node of nodes) for (const output of node.outputs) writers.set(output, node);
  if (!writers.has(value)) return "which nothing writes";
  // A set's iterator also visits what is added on the way.
  const sources = new Set([writers.get(value)]);
  for (const source of sources) for (const input of source?.inputs ?? []) sources.add(writers.get(input));
  return sources.has(reader) ? "which depends on its own result: the graph has a cycle" : "before it is written";
}

/** Checks a subgraph's shapes and indices, and that each value is written once, before it is read. */
export function checkFlow({ values, nodes, inputs, outputs }: Subgraph, position: number): void {
  const named = (index: number): string => `${quote(values[index].name)} (value ${index} of subgraph ${position})`;
  const written = values.map(({ shape, read }, index) => {
    if (shape.length > graphLimits.rank) throw overLimit(`rank ${shape.length} of ${named(index)}`, graphLimits.rank);
    if (!shape.every((size) => Number.isSafeInteger(size) && size >= (read ? 0 : -1))) {
      throw invalid(`${named(index)} has the shape ${formatShape(shape)}`);
    }
    return read !== undefined;
  });
  const isWritten = (index: number): boolean => {
    if (!values[index]) throw invalid(`subgraph ${position} uses value ${index}, but has ${values.length} values`);
    return written[index];
  };
  const write = (index: number): void => {
    if (isWritten(index)) throw invalid(`${named(index)} is written twice`);
    written[index] = true;
  };

  inputs.forEach(write);
  for (const node of nodes) {
    for (const input of node.inputs) {
      if (input === undefined || isWritten(input)) continue;
      throw invalid(`${quote(node.label)} reads ${named(input)}, ${whyUnwritten(nodes, node, input)}`);
    }
    node.outputs.forEach(write);
  }
  for (const output of outputs) {
    if (!isWritten(output)) throw invalid(`nothing writes the output ${named(output)}`);
  }
}
