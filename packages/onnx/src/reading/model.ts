import { graphLimits, type Value } from "@kernlet/graph";
import { damaged, overLimit, Unsupported } from "../errors.ts";
import { type Budget, COST } from "../format/budget.ts";
import { GRAPH, SPARSE_TENSOR, TENSOR, VALUE_INFO } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import type { FileFunction, FileGraph, Opsets } from "../format/structure.ts";
import type { FindExternal } from "../tensors/external.ts";
import { type Constant, readTensor } from "../tensors/read-tensor.ts";
import { readSparseTensor } from "../tensors/sparse.ts";
import type { Item } from "./items.ts";
import type { Row } from "./node.ts";
import { GraphWriter } from "./writer.ts";

/** The newest version of each domain whose meanings the rows know. */
const NEWEST_VERSIONS: Opsets = /* @__PURE__ */ new Map([
  ["", 29],
  ["ai.onnx.ml", 5],
  ["com.microsoft", 1],
]);

/** What all sparse tensors may take, once they are dense. */
const MOST_DENSE_BYTES = 2 ** 30;

/** The inputs, outputs, attributes and constants of all nodes and graphs, counted again at each call of a function. */
const MOST_NAMES = 4_000_000;

function remembered<Key, T>(known: Map<Key, T>, key: Key, make: () => T): T {
  const found = known.get(key) ?? make();
  known.set(key, found);
  return found;
}

/** What all scopes of one model share. */
export class ModelReader {
  readonly writer = new GraphWriter();
  readonly rows: ReadonlyMap<string, Row>;
  readonly functions: ReadonlyMap<string, FileFunction>;
  /** All that the model needs and Kernlet lacks. */
  readonly lacking = new Set<string>();
  readonly #findExternal: FindExternal;
  readonly #budget: Budget;
  /** A subgraph or a function that is read again gets the same constants, so that they are packed once. */
  readonly #initializers = new Map<FileGraph, ReadonlyMap<string, Value>>();
  readonly #declarations = new Map<FileGraph, ReadonlyMap<string, Message>>();
  readonly #unknown = new Set<Item | undefined>();
  readonly #constants = new Map<number, Constant>();
  #nodeCount = 0;
  #nameCount = 0;
  #denseBytes = 0;

  constructor(
    rows: ModelReader["rows"],
    functions: ModelReader["functions"],
    findExternal: FindExternal,
    budget: Budget,
  ) {
    this.#budget = budget;
    this.rows = rows;
    this.functions = functions;
    this.#findExternal = findExternal;
  }

  get lacksAny(): boolean {
    return this.lacking.size > 0;
  }

  lack(what: string): void {
    this.lacking.add(what);
  }

  /** Stands for the result of something that Kernlet lacks. Its type is a guess, so what follows may seem wrong. */
  unknown(): Value {
    const value: Value = { name: "", dtype: "float32", shape: [-1] };
    this.#unknown.add(value);
    return value;
  }

  readonly isUnknown = (item: Item | undefined): boolean => this.#unknown.has(item);

  /** What `read` gives, or else notes what is lacking. */
  attempt(read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.lack(error.message);
      return this.unknown();
    }
  }

  /** Functions that call one another can make a small file stand for any number of nodes. */
  countNode(): void {
    this.#budget.spend(COST.node);
    if (++this.#nodeCount > graphLimits.nodes) throw overLimit("the number of nodes", graphLimits.nodes);
  }

  countNames(count: number): void {
    this.#nameCount += count;
    if (this.#nameCount > MOST_NAMES) throw overLimit("the number of inputs, outputs and attributes", MOST_NAMES);
  }

  versionOf(domain: string, opsets: Opsets): number {
    // ONNX Runtime's optimiser writes its own operators without importing their domain.
    const version = opsets.get(domain) ?? (domain ? 1 : undefined);
    if (version === undefined) throw damaged("the model imports no version of the standard operators");
    if (version > (NEWEST_VERSIONS.get(domain) ?? Infinity)) this.lack(`opset ${version} of ${domain || "ai.onnx"}`);
    return version;
  }

  readTensor(message: Message, isSparse: boolean, name: string): Constant {
    return remembered(this.#constants, message.start, () =>
      isSparse
        ? readSparseTensor(message, this.#findExternal, (bytes) => this.#spendDense(bytes))
        : readTensor(message, this.#findExternal, name),
    );
  }

  #spendDense(bytes: number): void {
    this.#denseBytes += bytes;
    if (!(this.#denseBytes <= MOST_DENSE_BYTES)) throw overLimit("the size of the sparse tensors", MOST_DENSE_BYTES);
  }

  initializersOf(graph: FileGraph): ReadonlyMap<string, Value> {
    return remembered(this.#initializers, graph, () => {
      const constants = new Map<string, Value>();
      for (const isSparse of [false, true]) {
        for (const message of graph.message?.messages(isSparse ? GRAPH.sparseInitializers : GRAPH.initializers) ?? []) {
          const name = (isSparse ? message.message(SPARSE_TENSOR.values) : message)?.string(TENSOR.name) ?? "";
          constants.set(
            name,
            this.attempt(() => this.readTensor(message, isSparse, name)),
          );
        }
      }
      return constants;
    });
  }

  /** The `ValueInfoProto` of each value of a graph that has one. */
  declarationsOf(graph: FileGraph): ReadonlyMap<string, Message> {
    return remembered(this.#declarations, graph, () => {
      const infos = [GRAPH.types, GRAPH.outputs].flatMap((field) => graph.message?.messages(field) ?? []);
      return new Map(infos.map((info) => [info.string(VALUE_INFO.name), info]));
    });
  }
}
