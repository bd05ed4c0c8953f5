import type { Graph, Node, Subgraph, Value } from "@kernlet/graph";
import { hostWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import {
  type Callee,
  type CompiledModel,
  type Content,
  DEFAULT_MEMORY_LIMIT,
  type Deferred,
  type Entry,
} from "@kernlet/runtime";
import { hasKnownShape } from "@kernlet/tensor-ops/steps";
import { KernletError, quote, type Shape, type TensorType, typeOf } from "@kernlet/tensor-types";
import { type CustomOperator, defineCustom } from "./custom-operators.ts";
import { whyCalleeDeferred, whyShapesVary } from "./deferred.ts";
import { entryOf, mainPorts } from "./entries.ts";
import { canLeaveTables, checkFootprint, weightBudget } from "./footprint.ts";
import { inlineCalls } from "./rewrite/inline-calls.ts";
import { optimizeGraph } from "./rewrite/optimize.ts";
import { replaceShapes } from "./rewrite/replace-shapes.ts";
import type { Settings } from "./settings.ts";
import { type Context, regionOf, type Specialized } from "./specialize/context.ts";
import { sameTypes } from "./specialize/control-flow.ts";
import { specializeGenerally } from "./specialize/general.ts";
import { nameSizes } from "./specialize/naming.ts";
import { specialize } from "./specialize/specialize.ts";
import { StateLayout } from "./specialize/state.ts";
import { isSupported } from "./specialize/trace-node.ts";
import { defer } from "./specialize/variants.ts";
import { traceSubgraph } from "./specialize/walk.ts";

/** How to compile a graph. By default it is optimised, for this host's WebAssembly. */
export interface CompileOptions extends Partial<Settings> {
  /** Operators that Kernlet lacks, by the names that the model gives them. */
  readonly customOps?: Readonly<Record<string, CustomOperator>>;
  /** Replaces the declared shapes of inputs, by name. A size of -1 is open. */
  readonly shapes?: Readonly<Record<string, Shape>>;
  /** Compiles for open input sizes now, to one program for all of them, where the model's operators allow that. */
  readonly general?: boolean;
}

/** Makes a registry of operators, to which a compilation adds the custom ones. */
export type NewRegistry = () => Context["operators"];

function registryWith(newRegistry: NewRegistry, customOps: CompileOptions["customOps"] = {}): Context["operators"] {
  const operators = newRegistry();
  for (const [name, custom] of Object.entries(customOps)) operators.set(`custom:${name}`, defineCustom(name, custom));
  return operators;
}

function missingNodes(operators: Context["operators"], { subgraphs }: Graph): Node[] {
  return subgraphs.flatMap(({ nodes }) => nodes.filter((node) => !isSupported(operators, node)));
}

function missingFrom(operators: Context["operators"], graph: Graph): string[] {
  return [...new Set(missingNodes(operators, graph).map(({ label }) => label))].sort();
}

/** The labels of the nodes whose operators are neither in the registry nor custom ones. */
export function missingWith(newRegistry: NewRegistry, graph: Graph, customOps: CompileOptions["customOps"]): string[] {
  return missingFrom(registryWith(newRegistry, customOps), graph);
}

function contextFor(newRegistry: NewRegistry, given: Graph, options: CompileOptions): Context {
  const { target = hostWasmTarget(), memoryLimit = DEFAULT_MEMORY_LIMIT, optimize = true } = options;
  const operators = registryWith(newRegistry, options.customOps);
  const missing = missingFrom(operators, given);
  if (missing.length > 0) {
    const names = missing.map((label) => quote(label).slice(1, -1)).join(", ");
    const hasCustom = missingNodes(operators, given).some(({ operator }) => operator.startsWith("custom:"));
    const remedy = hasCustom ? " A custom one can be passed in customOps." : "";
    throw new KernletError("UnsupportedOperator", `the model uses operators that Kernlet lacks: ${names}.${remedy}`);
  }
  checkFootprint(given, memoryLimit);
  const inlined = inlineCalls(options.shapes === undefined ? given : replaceShapes(given, options.shapes));
  const graph = optimize ? optimizeGraph(inlined) : inlined;
  const context: Context = {
    graph,
    operators,
    target,
    memoryLimit,
    optimize,
    sharedMemory: options.sharedMemory ?? false,
    state: new StateLayout(graph.variables),
    newCode: options.newCode ?? (() => new WasmModuleBuilder(target)),
    backend: options.backend,
    accelerator: options.accelerator,
    affords: weightBudget(given, memoryLimit),
    specialize: (region, args, data) => specialize(context, region, args, data),
    traceSubgraph,
    defer: (region, deferral) => defer(context, region, deferral),
  };
  return context;
}

/** The inputs that pick a branch, as a decoder's does whether it has a cache. A variant for each value needs no call. */
function switchesOf({ inputs, nodes, values }: Subgraph): number[] {
  const conditions = new Set(nodes.flatMap((node) => (node.operator === "if" ? [node.inputs[0]] : [])));
  return inputs.filter((value) => conditions.has(value) && values[value].shape.every((size) => size === 1));
}

/** Like `compile`, with only the operators that `newRegistry` gives. */
export function compileWith(newRegistry: NewRegistry, given: Graph, options: CompileOptions = {}): CompiledModel {
  const context = contextFor(newRegistry, given, options);
  const { subgraphs, signatures, initializers } = context.graph;
  let state: Specialized["types"] = context.state.tensors.map(({ initial }) => initial && typeOf(initial));
  const faults = new Map<number, string>();
  const inputsOf = (index: number): Value[] => subgraphs[index].inputs.map((value) => subgraphs[index].values[value]);
  const leavesTables = context.optimize && !context.accelerator && canLeaveTables(context.graph, context.target);
  const deferred = (index: number): Deferred =>
    context.defer(
      { ...regionOf(subgraphs[index]), isEntry: !initializers.includes(index), leavesTables },
      {
        byValue: hasOpenRank(index) ? [] : switchesOf(subgraphs[index]),
        reason: faults.get(index) ?? whyShapesVary(context.graph, index),
        shapes: inputsOf(index).map(({ shape }) => shape),
      },
    );
  const hasOpenRank = (index: number): boolean => inputsOf(index).some(({ anyRank }) => anyRank);
  const attempt = (index: number): Specialized | undefined => {
    if (state.includes(undefined)) return undefined;
    const [region, args] = [regionOf(subgraphs[index]), [...inputsOf(index), ...(state as (TensorType | null)[])]];
    if (inputsOf(index).every(hasKnownShape)) return context.specialize(region, nameSizes(args));
    return options.general ? specializeGenerally(context, region, args) : undefined;
  };
  const stateAfter = (index: number, done?: Specialized): typeof state =>
    done?.types.slice(subgraphs[index].outputs.length) ?? state.map(() => undefined);

  const setup = initializers.map((index) => {
    const done = attempt(index);
    state = stateAfter(index, done);
    return done?.program ?? deferred(index);
  });

  const used = [...new Set([0, ...signatures.map(({ subgraph }) => subgraph)])];
  // A signature may read what only another one writes, so with state, a fault in one waits until it is called.
  const attempts = used.map((index) => {
    try {
      const done = attempt(index);
      const reason = done && whyCalleeDeferred(done.program);
      if (reason) faults.set(index, reason);
      return done;
    } catch (error) {
      const mayWait = hasOpenRank(index) || (used.length > 1 && state.length > 0);
      if (!mayWait || !(error instanceof KernletError)) throw error;
      faults.set(index, error.message);
      return undefined;
    }
  });
  const isStable = used.every((index, i) => sameTypes(state, stateAfter(index, attempts[i])));
  const calleeOf = (index: number, i: number): Callee => {
    const program = isStable ? attempts[i]?.program : undefined;
    if (!program || !hasOpenRank(index)) return program ?? deferred(index);
    const callee = deferred(index);
    return { ...callee, likely: { key: callee.keyOf([...inputsOf(index), ...state] as Content[]), program } };
  };
  const entry = (index: number, ports: ReturnType<typeof mainPorts>, synonyms?: Graph["signatures"]): Entry =>
    entryOf(used.indexOf(index), subgraphs[index], ports, attempts[used.indexOf(index)]?.types ?? [], synonyms);
  return {
    functions: used.map(calleeOf),
    main: entry(
      0,
      mainPorts(subgraphs[0]),
      signatures.filter(({ subgraph }) => subgraph === 0),
    ),
    signatures: signatures.map((signature) => ({ name: signature.name, ...entry(signature.subgraph, signature) })),
    state: context.state.tensors,
    setup,
  };
}
