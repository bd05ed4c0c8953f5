import type { Attributes, Value } from "@kernlet/graph";
import { type DataType, quote, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import { ATTRIBUTE } from "../format/fields.ts";
import type { Message } from "../format/message.ts";
import type { FileGraph, FileNode } from "../format/structure.ts";
import type { Constant } from "../tensors/read-tensor.ts";
import { AttributeReader } from "./attributes.ts";
import { type Item, isTensor } from "./items.ts";
import type { Argument, GraphWriter, ResultType } from "./writer.ts";

/** What a node needs of the graph that it is in. */
export interface Surroundings {
  readonly writer: GraphWriter;
  readTensor(message: Message, isSparse: boolean): Constant;
  /** Writes one of the node's subgraphs for these arguments, and gives its results. */
  inline(graph: FileGraph, args: readonly (Item | undefined)[]): Item[];
  /** The nodes of the same graph that take a name as an input. */
  readersOf(name: string): readonly FileNode[];
}

/**
 * Writes the nodes that one operator of the file stands for, and gives its outputs. It refuses what it cannot do by
 * throwing `Unsupported`. An attribute or an input that it does not ask for, or an output that it does not give, is
 * refused too. A plain name stands for an operator with the same inputs and no attributes.
 */
export type Row = string | ((node: NodeReader) => Item | readonly (Item | undefined)[]);

/** Rows by the operator's name, with its domain and a dot in front unless that is the standard one. */
export type Rows = Readonly<Record<string, Row>>;

/** One operator of the file, as its row sees it. */
export class NodeReader extends AttributeReader {
  /** The version of its domain that the model uses. */
  readonly version: number;
  /** The names of its outputs. One that is left out is "". */
  readonly outputs: readonly string[];
  readonly writer: GraphWriter;
  readonly #surroundings: Surroundings;
  readonly #inputs: readonly (Item | undefined)[];
  readonly #isRead: boolean[] = [];

  constructor(node: FileNode, inputs: readonly (Item | undefined)[], version: number, surroundings: Surroundings) {
    super(node.attributes);
    this.version = version;
    this.outputs = node.outputs;
    this.writer = surroundings.writer;
    this.#surroundings = surroundings;
    this.#inputs = inputs;
  }

  /** An input of any kind. */
  item(position: number): Item | undefined {
    this.#isRead[position] = true;
    return this.#inputs[position];
  }

  /** The inputs from a position on, of any kind. */
  items(from = 0): (Item | undefined)[] {
    return this.#inputs.slice(from).map((_, i) => this.item(from + i));
  }

  /** An input that may be left out. */
  optional(position: number): Value | undefined {
    const item = this.item(position);
    if (item && !isTensor(item)) throw damaged(`input ${position} must be a tensor`);
    return item;
  }

  input(position = 0): Value {
    const value = this.optional(position);
    if (!value) throw damaged(`input ${position} is missing`);
    return value;
  }

  /** The inputs from a position on. There is at least one, and none is left out. */
  inputs(from = 0): Value[] {
    return Array.from({ length: Math.max(1, this.#inputs.length - from) }, (_, i) => this.input(from + i));
  }

  /** A list of whole numbers that is an attribute before version `since`, and an input from then on. */
  movedInts(name: string, position: number, since: number): Argument {
    return this.version < since ? this.maybeInts(name) : this.optional(position);
  }

  /** Whether the file uses an output. */
  wants(position: number): boolean {
    return Boolean(this.outputs[position]);
  }

  /** An attribute that is a tensor. */
  tensor(name: string, kind: "tensor" | "sparseTensor" = "tensor"): Constant {
    const message = this.messageOf(name, kind).message(ATTRIBUTE[kind]);
    if (!message) throw damaged(`the attribute ${quote(name)} holds no tensor`);
    return this.#surroundings.readTensor(message, kind === "sparseTensor");
  }

  /** An attribute of one integer or of a list, exactly. */
  int64s(name: string, kind: "int" | "ints"): Tensor<"int64"> {
    const words = this.messageOf(name, kind).words(ATTRIBUTE[kind]);
    if (kind === "ints")
      return tensorFromBytes({ dtype: "int64", shape: [words.length / 2] }, new Uint8Array(words.buffer));
    const last = Int32Array.of(words.at(-2) ?? 0, words.at(-1) ?? 0);
    return tensorFromBytes({ dtype: "int64", shape: [] }, new Uint8Array(last.buffer));
  }

  /** Writes one of the node's subgraphs where the writer stands, and gives its results. It sees the node's names. */
  inline(graph: FileGraph, args: readonly (Item | undefined)[] = []): Item[] {
    return this.#surroundings.inline(graph, args);
  }

  /** The axis along which the sequence in an output is joined end to end, if its only reader does that. */
  joinAxisOf(position: number): number | undefined {
    const [reader, ...others] = this.#surroundings.readersOf(this.outputs[position]);
    if (reader?.operator !== "ConcatFromSequence" || others.length > 0) return undefined;
    const attributes = new AttributeReader(reader.attributes);
    return attributes.flag("new_axis") ? undefined : attributes.int("axis");
  }

  /** Adds a node with one result, which by default has the data type of the first value that it takes. */
  op(operator: string, args: readonly Argument[], attributes?: Attributes, type?: ResultType): Value {
    return this.writer.op(operator, args, attributes, type);
  }

  cast(value: Value, dtype: DataType): Value {
    return value.dtype === dtype ? value : this.op("cast", [value], {}, dtype);
  }

  override checkAllRead(): void {
    super.checkAllRead();
    const unread = this.#inputs.findIndex((item, position) => item && !this.#isRead[position]);
    if (unread >= 0) throw new Unsupported(`input ${unread}`);
  }
}
