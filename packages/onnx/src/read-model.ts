import { checkGraph, checkSeeds, type Graph, rewriteGraph, type Seeds } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { KernletError, quote } from "@kernlet/tensor-types";
import { damaged } from "./errors.ts";
import { ENTRY, GRAPH, MODEL, VALUE_INFO } from "./format/fields.ts";
import { openModel } from "./format/message.ts";
import { countOperators, parseFunctions, parseGraph, parseOpsets } from "./format/structure.ts";
import { readInput, widened, writeOutput } from "./reading/edges.ts";
import { ModelReader } from "./reading/model.ts";
import type { Rows } from "./reading/node.ts";
import { Scope } from "./reading/scope.ts";
import * as rules from "./rewrite/index.ts";

/** The options of `readOnnx`. */
export interface OnnxOptions extends Seeds {
  /** Gives a file that the model names for its weights. */
  readonly externalData?: (location: string) => Bytes;
}

function refuseExternal(location: string): never {
  throw new KernletError("LoadFailed", `the model keeps weights in ${quote(location)}: pass it in externalData`);
}

/** A graph that cannot run, with a node for each thing that it lacks, so that a compiler lists them in one error. */
function unsupportedGraph(model: ModelReader, graph: Graph): Graph {
  const [{ values, inputs, outputs }] = graph.subgraphs;
  const custom = graph.subgraphs.flatMap(({ nodes }) => nodes).filter(({ operator }) => operator.startsWith("custom:"));
  const lacking = [...model.lacking].map((label) => ({ operator: `unsupported:${label}`, label }));
  const nodes = [...lacking, ...custom].map(({ operator, label }, i) => ({
    operator,
    label,
    inputs: [],
    outputs: i === 0 ? outputs : [],
    attributes: {},
  }));
  return { ...graph, subgraphs: [{ name: "", values, nodes, inputs, outputs }] };
}

/** Reads a file with these tables of rows. */
export function readWith(
  families: readonly Rows[],
  bytes: Bytes,
  { externalData = refuseExternal, seed, fallbackSeed }: OnnxOptions = {},
): Graph {
  const file = openModel(bytes);
  const { budget } = file.cursor;
  const message = file.message(MODEL.graph);
  if (!message) throw damaged("the ONNX file holds no graph, and may be truncated");
  const main = parseGraph(message);
  const rows = new Map(families.flatMap(Object.entries));
  const model = new ModelReader(rows, parseFunctions(file.messages(MODEL.functions)), externalData, budget);
  const { writer } = model;
  writer.seeds = checkSeeds({ seed, fallbackSeed });

  // Old files list their weights among the inputs too.
  const initializers = model.initializersOf(main);
  const infos = message.messages(GRAPH.inputs).filter((info) => !initializers.has(info.string(VALUE_INFO.name)));
  const inputs = infos.map((info) => model.attempt(() => readInput(info)));
  const scope = new Scope(model, { opsets: parseOpsets(file.messages(MODEL.opsets)), attributes: new Map() });
  const results = scope.read(
    main,
    infos.map((info, i) => [info.string(VALUE_INFO.name), widened(writer, inputs[i])]),
  );
  const outputs = message
    .messages(GRAPH.outputs)
    .map((info, i) => model.attempt(() => writeOutput(writer, info, results[i])));

  const metadata = new Map(
    file
      .messages(MODEL.metadata)
      .map((entry) => [entry.string(ENTRY.key), new TextEncoder().encode(entry.string(ENTRY.value))]),
  );
  const graph = {
    subgraphs: writer.subgraphs(inputs, outputs),
    signatures: [],
    variables: writer.variables,
    initializers: [],
    metadata,
  };
  budget.lift();
  const checked = checkGraph(model.lacksAny ? unsupportedGraph(model, graph) : graph);
  const operatorCounts = countOperators([main, ...model.functions.values()]);
  return { ...(model.lacksAny ? checked : rewriteGraph(checked, Object.values(rules))), operatorCounts };
}
