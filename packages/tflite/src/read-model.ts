import { checkGraph, type Graph, type Port, type Seeds, type Signature } from "@kernlet/graph";
import { type Bytes, identify } from "@kernlet/graph/files";
import { damaged, itemAt } from "./errors.ts";
import { BUFFER, METADATA, MODEL, SIGNATURE, TENSOR_MAP } from "./format/fields.ts";
import { Table } from "./format/flatbuffer.ts";
import { ModelFile } from "./format/model-file.ts";
import { lowerLists } from "./lists/lower-lists.ts";
import { ModelState } from "./model-state.ts";
import { readOperatorKind } from "./operators/index.ts";
import { type ReadSubgraph, readSubgraph } from "./read-subgraph.ts";
import { widenHalves } from "./widen-halves.ts";

const SCHEMA_VERSION = 3;

/** A signature's ports, if each of them names a tensor in `values`. */
function readPorts(tables: readonly Table[], values: ReadonlyMap<number, number>): Port[] | undefined {
  const ports = tables.flatMap((table) => {
    const value = values.get(table.int32(TENSOR_MAP.tensor));
    return value === undefined ? [] : { name: table.string(TENSOR_MAP.name), value };
  });
  return ports.length === tables.length ? ports : undefined;
}

/** Tools that rewrite a model can leave a signature stale. Such a model still runs, so only the signature is lost. */
function readSignature(table: Table, subgraphs: readonly ReadSubgraph[]): Signature | [] {
  const subgraph = table.int32(SIGNATURE.subgraph);
  const target = itemAt(subgraphs, subgraph, "subgraph");
  const inputs = readPorts(table.tables(SIGNATURE.inputs), target.inputs);
  const outputs = readPorts(table.tables(SIGNATURE.outputs), target.outputs);
  if (inputs?.length !== target.inputs.size || !outputs) return [];
  return { name: table.string(SIGNATURE.key), subgraph, inputs, outputs };
}

/**
 * Reads a `.tflite` file, which need not be trusted, into a checked graph.
 * Constants and metadata share the memory of `bytes`, which must not change while the graph is in use.
 * @throws `InvalidModel` if the file is damaged or of another format, `UnsupportedModel` for a type or an option that
 * Kernlet lacks, and `LimitExceeded`.
 */
export function readTflite(bytes: Bytes, { seed, fallbackSeed }: Seeds = {}): Graph {
  const file = new ModelFile(bytes);
  identify(file.bytes, ["tflite"]);
  const model = new Table(file, 0);
  const version = model.int32(MODEL.version);
  if (version !== SCHEMA_VERSION) throw damaged(`the schema version must be ${SCHEMA_VERSION}, got ${version}`);

  const buffers = model.tables(MODEL.buffers).map((buffer) => buffer.payload(BUFFER.data, BUFFER.offset));
  const kinds = model.tables(MODEL.operatorCodes).map(readOperatorKind);
  const state = new ModelState({ seed, fallbackSeed });
  const subgraphs = model
    .tables(MODEL.subgraphs)
    .map((table, index) => readSubgraph(table, index, { buffers, kinds, state }));
  const metadata = new Map<string, Uint8Array>();
  for (const entry of model.tables(MODEL.metadata)) {
    metadata.set(entry.string(METADATA.name), file.read(itemAt(buffers, entry.int32(METADATA.buffer), "buffer")));
  }
  const graph = checkGraph({
    subgraphs: subgraphs.map(({ subgraph }) => subgraph),
    signatures: model.tables(MODEL.signatures).flatMap((table) => readSignature(table, subgraphs)),
    variables: state.variables,
    initializers: state.initializers,
    metadata,
  });
  return widenHalves(lowerLists(graph));
}
