// The file's graphs and functions as plain data. Tensors, types and attributes stay messages until they are needed.
import { graphLimits } from "@kernlet/graph";
import { quote } from "@kernlet/tensor-types";
import { damaged, overLimit } from "../errors.ts";
import { ATTRIBUTE, FUNCTION, GRAPH, NODE, OPSET, VALUE_INFO } from "./fields.ts";
import type { Message } from "./message.ts";
import { inRunningOrder } from "./order.ts";

export interface FileAttribute {
  readonly message: Message;
  readonly graph?: FileGraph;
}

/** An input or an output that is left out has the name "". */
export interface FileNode {
  readonly domain: string;
  readonly operator: string;
  readonly overload: string;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly attributes: ReadonlyMap<string, FileAttribute>;
}

export interface FileGraph {
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  readonly nodes: readonly FileNode[];
  /** Holds its initializers and declared types. A function's body has none. */
  readonly message?: Message;
}

/** The version of each domain of operators. */
export type Opsets = ReadonlyMap<string, number>;

/** An operator that the file itself defines. */
export interface FileFunction extends FileGraph {
  readonly opsets: Opsets;
  readonly defaults: FileNode["attributes"];
}

const NO_ATTRIBUTES: FileNode["attributes"] = /* @__PURE__ */ new Map();

/** The standard domain has two names. */
function domainOf(name: string): string {
  return name === "ai.onnx" ? "" : name;
}

/** How the tables of operators and messages call an operator: `Conv`, or `com.microsoft.FusedConv`. */
export function fullName({ domain, operator }: Pick<FileNode, "domain" | "operator">): string {
  return domain ? `${domain}.${operator}` : operator;
}

export function parseOpsets(messages: readonly Message[]): Opsets {
  return new Map(messages.map((opset) => [domainOf(opset.string(OPSET.domain)), opset.integer(OPSET.version)]));
}

function parseAttributes(messages: readonly Message[], depth: number): FileNode["attributes"] {
  if (messages.length === 0) return NO_ATTRIBUTES;
  const attributes = new Map<string, FileAttribute>();
  for (const message of messages) {
    const [name, graph] = [message.string(ATTRIBUTE.name), message.message(ATTRIBUTE.graph)];
    if (attributes.has(name)) throw damaged(`a node has the attribute ${quote(name)} twice`);
    attributes.set(name, { message, graph: graph && parseGraph(graph, depth + 1) });
  }
  return attributes;
}

function parseNodes(messages: readonly Message[], depth: number): readonly FileNode[] {
  if (depth > graphLimits.nesting) throw overLimit("the nesting of subgraphs", graphLimits.nesting);
  const nodes = messages.map((node) => ({
    domain: domainOf(node.string(NODE.domain)),
    operator: node.string(NODE.operator),
    overload: node.string(NODE.overload),
    inputs: node.strings(NODE.inputs),
    outputs: node.strings(NODE.outputs),
    attributes: parseAttributes(node.messages(NODE.attributes), depth),
  }));
  return inRunningOrder(nodes, namesRead);
}

/** The names that a node reads, in its subgraphs too. */
function namesRead({ inputs, attributes }: FileNode): readonly string[] {
  if (attributes.size === 0) return inputs;
  const graphs = [...attributes.values()].flatMap(({ graph }) => graph ?? []);
  return inputs.concat(graphs.flatMap(({ outputs, nodes }) => outputs.concat(nodes.flatMap(namesRead))));
}

/** How often each operator is written in some graphs and in their subgraphs. */
export function countOperators(graphs: Iterable<FileGraph>, counts = new Map<string, number>()): Map<string, number> {
  for (const { nodes } of graphs) {
    for (const node of nodes) {
      const name = fullName(node);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      for (const { graph } of node.attributes.values()) if (graph) countOperators([graph], counts);
    }
  }
  return counts;
}

export function parseGraph(message: Message, depth = 1): FileGraph {
  const names = (field: number): string[] => message.messages(field).map((info) => info.string(VALUE_INFO.name));
  const nodes = parseNodes(message.messages(GRAPH.nodes), depth);
  return { inputs: names(GRAPH.inputs), outputs: names(GRAPH.outputs), nodes, message };
}

/** What tells the function that a node calls from all others. */
export function functionKey({
  domain,
  operator,
  overload,
}: Pick<FileNode, "domain" | "operator" | "overload">): string {
  return JSON.stringify([domain, operator, overload]);
}

export function parseFunctions(messages: readonly Message[]): ReadonlyMap<string, FileFunction> {
  return new Map(
    messages.map((message) => [
      functionKey({
        domain: domainOf(message.string(FUNCTION.domain)),
        operator: message.string(FUNCTION.name),
        overload: message.string(FUNCTION.overload),
      }),
      {
        inputs: message.strings(FUNCTION.inputs),
        outputs: message.strings(FUNCTION.outputs),
        nodes: parseNodes(message.messages(FUNCTION.nodes), 1),
        opsets: parseOpsets(message.messages(FUNCTION.opsets)),
        defaults: parseAttributes(message.messages(FUNCTION.defaults), 1),
      },
    ]),
  );
}
