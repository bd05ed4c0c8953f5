import type { Graph } from "@kernlet/graph";
import type { Callee, CompiledModel } from "@kernlet/runtime";
import { quote } from "@kernlet/tensor-types";

/** Why the arguments of a subgraph that users call do not have the same shapes in every run. */
export function whyShapesVary({ subgraphs }: Graph, index: number): string {
  const { inputs, values } = subgraphs[index];
  const dynamic = inputs.find((value) => values[value].shape.includes(-1) || values[value].anyRank);
  if (dynamic !== undefined) return `input ${quote(values[dynamic].name)} has a dynamic shape`;
  const writer = subgraphs
    .flatMap(({ nodes }) => nodes)
    .find(({ operator }) => /^(assignVariable|importTable)$/.test(operator));
  return `${writer?.label ?? "a run"} changes the shape of the model's state`;
}

function firstReason(callees: readonly Callee[]): string | undefined {
  return callees.map(whyCalleeDeferred).find((reason) => reason !== undefined);
}

export function whyCalleeDeferred(callee: Callee): string | undefined {
  if ("compile" in callee) return callee.reason;
  const inner = callee.instructions.flatMap((instruction) => {
    if (instruction.kind === "if") return [instruction.ifTrue, instruction.ifFalse];
    return instruction.kind === "while" ? [instruction.condition, instruction.body] : [];
  });
  return firstReason(inner) ?? callee.next?.reason;
}

/** Why a part of a model is compiled only when it runs, if one is. Such a model goes on reading its graph. */
export function whyDeferred({ setup, functions }: CompiledModel): string | undefined {
  return firstReason([...setup, ...functions]);
}
