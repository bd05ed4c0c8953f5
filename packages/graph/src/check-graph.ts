import { quote } from "@kernlet/tensor-types";
import { checkCalls, subgraphAt } from "./check-calls.ts";
import { checkFlow } from "./check-flow.ts";
import { invalid } from "./errors.ts";
import type { Graph } from "./graph.ts";

function checkNames(what: string, items: readonly { readonly name: string }[]): void {
  const seen = new Set<string>();
  for (const { name } of items) {
    if (seen.has(name)) throw invalid(`two ${what} are named ${quote(name)}`);
    seen.add(name);
  }
}

function checkSignatures({ subgraphs, signatures }: Graph): void {
  const results = subgraphs.map(({ outputs }) => new Set(outputs));
  checkNames("signatures", signatures);
  for (const { name, subgraph, inputs, outputs } of signatures) {
    const signature = `signature ${quote(name)}`;
    const needed = subgraphAt(subgraphs, subgraph).inputs;
    const given = new Set(inputs.map(({ value }) => value));
    if (inputs.length !== needed.length || !needed.every((value) => given.has(value))) {
      throw invalid(`the inputs of ${signature} are not those of subgraph ${subgraph}`);
    }
    if (!outputs.every(({ value }) => results[subgraph].has(value))) {
      throw invalid(`${signature} has an output that subgraph ${subgraph} does not give`);
    }
    checkNames(`inputs of ${signature}`, inputs);
    checkNames(`outputs of ${signature}`, outputs);
  }
}

/**
 * Returns `graph` if its structure is sound, in time proportional to its size. It reads no constant, and leaves the
 * types and shapes of an operator's operands to the operator.
 * @throws `InvalidModel` for a broken rule, and `LimitExceeded` past one of `graphLimits`.
 */
export function checkGraph(graph: Graph): Graph {
  const { subgraphs, variables, initializers } = graph;
  subgraphAt(subgraphs, 0);
  subgraphs.forEach(checkFlow);
  checkCalls(subgraphs);
  checkSignatures(graph);
  checkNames("variables", variables);
  for (const index of initializers) {
    if (index === 0) throw invalid("endless recursion: the main subgraph is its own initializer");
    if (subgraphAt(subgraphs, index).inputs.length > 0) throw invalid(`subgraph ${index}, an initializer, has inputs`);
  }
  return graph;
}
