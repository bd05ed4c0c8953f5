import { graphLimits } from "@kernlet/graph";
import { KernletError, quote } from "@kernlet/tensor-types";
import { damaged, overLimit, Unsupported } from "../errors.ts";
import { ATTRIBUTE } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import { type FileGraph, type FileNode, fullName, functionKey, type Opsets } from "../format/structure.ts";
import type { Constant } from "../tensors/read-tensor.ts";
import { writeCustom } from "./custom.ts";
import type { Item } from "./items.ts";
import type { ModelReader } from "./model.ts";
import { NodeReader, type Surroundings } from "./node.ts";
import type { GraphWriter } from "./writer.ts";

/** An error that says already in which node it arose. */
class Placed extends KernletError {}

/** What the nodes of a function's body, or of the main graph, and of all their subgraphs have in common. */
interface Setting {
  readonly opsets: Opsets;
  /** The attributes of the function's call. */
  readonly attributes: FileNode["attributes"];
}

/** The names of one graph or of one call of a function, and the reading of its nodes. */
export class Scope implements Surroundings {
  readonly writer: GraphWriter;
  readonly #model: ModelReader;
  readonly #setting: Setting;
  readonly #depth: number;
  readonly #outer: Scope | undefined;
  /** An input that a function's caller leaves out stands for nothing. */
  readonly #items = new Map<string, Item | undefined>();
  #nodes: readonly FileNode[] = [];
  #readers: Map<string, FileNode[]> | undefined;

  constructor(model: ModelReader, setting: Setting, depth = 1, outer?: Scope) {
    if (depth > graphLimits.nesting) throw overLimit("the nesting of subgraphs and functions", graphLimits.nesting);
    this.writer = model.writer;
    this.#model = model;
    this.#setting = setting;
    this.#depth = depth;
    this.#outer = outer;
  }

  /** Writes a graph's nodes for arguments with these names, and gives its results. */
  read(graph: FileGraph, args: Iterable<readonly [string, Item | undefined]>): Item[] {
    for (const [name, constant] of this.#model.initializersOf(graph)) this.#items.set(name, constant);
    for (const [name, item] of args) this.#items.set(name, item);
    this.#model.countNames(this.#items.size + graph.inputs.length + graph.outputs.length);
    this.#nodes = graph.nodes;
    for (const node of graph.nodes) this.#readNode(node, graph);
    return graph.outputs.map((name) => {
      const item = this.#find(name);
      if (!item) throw damaged(`the output ${quote(name)} is left out`);
      return item;
    });
  }

  readTensor(message: Message, isSparse: boolean): Constant {
    return this.#model.readTensor(message, isSparse, this.writer.name);
  }

  inline(graph: FileGraph, args: readonly (Item | undefined)[]): Item[] {
    const initializers = this.#model.initializersOf(graph);
    const needed = graph.inputs.findLastIndex((name) => !initializers.has(name)) + 1;
    if (args.length < needed || args.length > graph.inputs.length) {
      throw damaged(`a subgraph has ${graph.inputs.length} inputs, and gets ${args.length}`);
    }
    const { label, name } = this.writer;
    const inner = new Scope(this.#model, this.#setting, this.#depth + 1, this);
    const results = inner.read(
      graph,
      args.map((item, i) => [graph.inputs[i], item]),
    );
    Object.assign(this.writer, { label, name });
    return results;
  }

  readersOf(name: string): readonly FileNode[] {
    if (!this.#readers) {
      const readers = new Map(this.#nodes.flatMap(({ inputs }) => inputs.map((input) => [input, [] as FileNode[]])));
      for (const node of this.#nodes) for (const input of node.inputs) readers.get(input)?.push(this.#resolved(node));
      this.#readers = readers;
    }
    return this.#readers.get(name) ?? [];
  }

  #find(name: string): Item | undefined {
    const item = this.#items.get(name);
    if (item || !name || this.#items.has(name)) return item;
    if (this.#outer) return this.#outer.#find(name);
    throw damaged(`${quote(name)} is read, but nothing has written it`);
  }

  /** A node whose attributes that refer to those of the function's call have been replaced by those. */
  #resolved(node: FileNode): FileNode {
    const given = [...node.attributes];
    if (!given.some(([, { message }]) => message.has(ATTRIBUTE.reference))) return node;
    const attributes = given.flatMap(([name, own]) => {
      const reference = own.message.string(ATTRIBUTE.reference);
      const attribute = reference ? this.#setting.attributes.get(reference) : own;
      return attribute ? [[name, attribute] as const] : [];
    });
    return { ...node, attributes: new Map(attributes) };
  }

  #outputsOf(node: FileNode, inputs: readonly (Item | undefined)[], graph: FileGraph): readonly (Item | undefined)[] {
    const model = this.#model;
    const row = model.rows.get(fullName(node));
    // A file may carry a function for a standard operator too, whose own row is the quicker.
    const callee = row && !node.overload ? undefined : model.functions.get(functionKey(node));
    if (callee) {
      if (inputs.length > callee.inputs.length) throw damaged(`it takes ${callee.inputs.length} inputs at most`);
      const opsets = new Map([...this.#setting.opsets, ...callee.opsets]);
      const setting = { opsets, attributes: new Map([...callee.defaults, ...node.attributes]) };
      model.countNames(opsets.size + callee.defaults.size);
      return new Scope(model, setting, this.#depth + 1).read(
        callee,
        callee.inputs.map((name, i) => [name, inputs[i]]),
      );
    }
    const reader = new NodeReader(node, inputs, model.versionOf(node.domain, this.#setting.opsets), this);
    if (!row) return writeCustom(reader, node, model.declarationsOf(graph));
    const outputs = typeof row === "string" ? reader.op(row, reader.inputs()) : row(reader);
    reader.checkAllRead();
    return [outputs].flat();
  }

  #readNode(given: FileNode, graph: FileGraph): void {
    const [model, label] = [this.#model, fullName(given)];
    const name = given.outputs.find(Boolean) ?? "";
    model.countNode();
    model.countNames(given.inputs.length + given.outputs.length + given.attributes.size);
    Object.assign(this.writer, { label, name });
    let outputs: readonly (Item | undefined)[] = [];
    let inputs: readonly (Item | undefined)[] = [];
    try {
      inputs = given.inputs.map((input) => this.#find(input));
      outputs = this.#outputsOf(this.#depth > 1 ? this.#resolved(given) : given, inputs, graph);
      const lacking = given.outputs.findIndex((output, i) => output && !outputs[i]);
      if (lacking >= 0) throw new Unsupported(`output ${lacking}`);
    } catch (error) {
      if (error instanceof Unsupported) {
        if (!error.message || !inputs.some(model.isUnknown))
          model.lack(error.message ? `${label} (${error.message})` : label);
      } else if (!(error instanceof KernletError) || error instanceof Placed) throw error;
      else if (!model.lacksAny || error.code === "LimitExceeded") {
        const fault = /^(InvalidModel|LimitExceeded|LoadFailed)$/.test(error.code) ? error : damaged(error.message);
        throw new Placed(fault.code, `${fault.message} (in ${quote(label).slice(1, -1)}, making ${quote(name)})`);
      }
      outputs = given.outputs.map(() => model.unknown());
    }
    for (const [i, output] of given.outputs.entries()) {
      if (this.#items.has(output)) throw damaged(`${quote(output)} is written twice`);
      if (output) this.#items.set(output, outputs[i]);
    }
  }
}
