import { graphLimits } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { quote } from "@kernlet/tensor-types";
import { damaged, overLimit } from "../errors.ts";
import { ATTRIBUTE, ENTRY, FUNCTION, GRAPH, MODEL, NODE, SPARSE_TENSOR, TENSOR } from "../format/fields.ts";
import { Cursor, type Stored } from "../format/file.ts";
import { type Message, openModel } from "../format/message.ts";

/** Each may cost a request or an open file. Old exporters write one for every large tensor. */
const MOST_FILES = 4096;

/** Gives the file that a model names for its weights. */
export type FindExternal = (location: string) => Bytes;

/** Where a tensor's data lies. Without a length, it runs to the file's end. */
interface Place {
  readonly location: string;
  readonly start: number;
  readonly length: number | undefined;
}

export function isExternal(tensor: Message): boolean {
  return tensor.integer(TENSOR.location) === 1;
}

function placeOf(tensor: Message): Place {
  const entries = new Map(
    tensor.messages(TENSOR.external).map((entry) => [entry.string(ENTRY.key), entry.string(ENTRY.value)]),
  );
  const [start = 0, length] = ["offset", "length"].map((key) => {
    const text = entries.get(key);
    if (text && !/^\d{1,15}$/.test(text)) throw damaged(`the ${key} of some external data is ${quote(text)}`);
    return text ? Number(text) : undefined;
  });
  return { location: entries.get("location") ?? "", start, length };
}

/** The data of a tensor that lies in another file. `needed` is what its type takes. */
export function externalBytes(tensor: Message, find: FindExternal, needed: number): Stored {
  const { location, start, length: stated } = placeOf(tensor);
  const [file, length] = [new Cursor(find(location)), stated || needed];
  if (start + length > file.bytes.length) {
    throw damaged(
      `${quote(location)} has ${file.bytes.length} bytes, but needs ${start + length}: it may be truncated`,
    );
  }
  return file.stored(start, length);
}

/** The fields that lead from each kind of message to a tensor, and the kinds of their own messages. */
const WAYS = {
  model: { [MODEL.graph]: "graph", [MODEL.functions]: "function" },
  function: { [FUNCTION.nodes]: "node", [FUNCTION.defaults]: "attribute" },
  graph: { [GRAPH.nodes]: "node", [GRAPH.initializers]: "tensor", [GRAPH.sparseInitializers]: "sparse" },
  node: { [NODE.attributes]: "attribute" },
  attribute: { [ATTRIBUTE.tensor]: "tensor", [ATTRIBUTE.graph]: "graph", [ATTRIBUTE.sparseTensor]: "sparse" },
  sparse: { [SPARSE_TENSOR.values]: "tensor", [SPARSE_TENSOR.indices]: "tensor" },
  tensor: {},
} as const;

/**
 * The locations that a model names for its weights, each with the least size that its file must have.
 * They are the file's own text: check one before it goes into a path or a URL.
 */
export function externalFiles(bytes: Bytes): Map<string, number> {
  const sizes = new Map<string, number>();
  const visit = (message: Message, kind: keyof typeof WAYS, depth: number): void => {
    if (depth > graphLimits.nesting) throw overLimit("the nesting of subgraphs", graphLimits.nesting);
    if (kind === "tensor" && isExternal(message)) {
      const { location, start, length = 0 } = placeOf(message);
      sizes.set(location, Math.max(sizes.get(location) ?? 0, start + length));
      if (sizes.size > MOST_FILES) throw overLimit("the number of external files", MOST_FILES);
    }
    for (const [field, inner] of Object.entries<keyof typeof WAYS>(WAYS[kind])) {
      for (const part of message.messages(Number(field))) visit(part, inner, depth + Number(inner === "graph"));
    }
  };
  visit(openModel(bytes), "model", 0);
  return sizes;
}
