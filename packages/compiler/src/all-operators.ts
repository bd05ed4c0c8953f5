import type { Graph } from "@kernlet/graph";
import type { CompiledModel } from "@kernlet/runtime";
import { operatorRegistry } from "@kernlet/tensor-ops/authoring";
import { type CompileOptions, compileWith, missingWith } from "./compile.ts";

/** The operators that keep a graph from running, by the names that its file gives them. */
export function missingOperators(graph: Graph, { customOps }: Pick<CompileOptions, "customOps"> = {}): string[] {
  return missingWith(operatorRegistry, graph, customOps);
}

/**
 * Compiles a graph: now as far as its shapes are fixed, and the rest when it runs.
 * @throws `UnsupportedOperator`, listing every operator that is missing; or what an operator says of its inputs.
 */
export function compile(graph: Graph, options: CompileOptions = {}): CompiledModel {
  return compileWith(operatorRegistry, graph, options);
}
