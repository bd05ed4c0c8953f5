import { missingOperators } from "@kernlet/compiler";
import type { Graph } from "@kernlet/graph";
import { KernletError } from "@kernlet/tensor-types";
import { type LoadOptions, loadModel, type Metadata, type Model, type ModelGraph } from "kernlet";
import { messageOf } from "../failure.ts";
import { exampleInputs } from "../inputs/examples.ts";
import { countConstants, countOperators, declaredPorts, estimateMultiplyAdds, type Ports } from "./declared.ts";
import type { ModelFile } from "./open.ts";

/** All that `kernlet inspect` reports. */
export interface Description extends Ports {
  readonly signatures: readonly (Ports & { readonly name: string })[];
  readonly format: ModelGraph["format"];
  readonly loads: boolean;
  /** Why it does not load. */
  readonly problem?: { readonly code: string; readonly message: string };
  readonly missingOperators: readonly string[];
  readonly operators: ReturnType<typeof countOperators>;
  readonly constants: ReturnType<typeof countConstants>;
  /** Counted in one run where the model runs, and otherwise estimated from its declared shapes. */
  readonly multiplyAdds: { readonly count: number; readonly estimated: boolean };
  /** With any external data. */
  readonly fileBytes: number;
  readonly memoryBytes?: number;
  readonly metadata?: Metadata;
  /** The named blocks of bytes that came with the model. */
  readonly blocks: readonly { readonly name: string; readonly bytes: number }[];
}

function refusal(error: unknown): KernletError {
  if (error instanceof KernletError) return error;
  throw error;
}

function multiplyAddsOf(graph: Graph, model?: Model): Description["multiplyAdds"] {
  try {
    const entries = model?.profile(exampleInputs(graph, model), { milliseconds: 0 });
    if (entries) return { count: entries.reduce((sum, entry) => sum + entry.multiplyAdds, 0), estimated: false };
  } catch (error) {
    // A sound model may refuse made-up inputs, such as a shape of zeros.
    refusal(error);
  }
  return { count: estimateMultiplyAdds(graph), estimated: true };
}

/** Describes a model, whether or not it can run. */
export async function describeModel(file: ModelFile, options?: LoadOptions): Promise<Description> {
  const { format, graph, metadata, fileBytes } = await file.read();
  const loaded = await loadModel(file.source, options).catch(refusal);
  const model = loaded instanceof KernletError ? undefined : loaded;
  // A loaded model's output shapes are inferred, and a file's may be empty or wrong.
  const { inputs, outputs, signatures } = model ?? declaredPorts(graph);
  return {
    format,
    loads: model !== undefined,
    problem: loaded instanceof KernletError ? { code: loaded.code, message: messageOf(loaded) } : undefined,
    missingOperators: missingOperators(graph),
    inputs,
    outputs,
    signatures: Object.entries<Ports>(signatures).map(([name, { inputs, outputs }]) => ({ name, inputs, outputs })),
    operators: countOperators(graph),
    constants: countConstants(graph),
    multiplyAdds: multiplyAddsOf(graph, model),
    fileBytes,
    memoryBytes: model?.memoryBytes,
    metadata,
    blocks: [...graph.metadata].map(([name, { length }]) => ({ name, bytes: length })),
  };
}
