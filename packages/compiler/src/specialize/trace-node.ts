import type { Node, Subgraph, Value } from "@kernlet/graph";
import {
  exampleOf,
  hasKnownShape,
  isConstant,
  nameAt,
  needsValue,
  type Operand,
  pin,
  pinned,
  prepare,
} from "@kernlet/tensor-ops/steps";
import { checkQuantization, KernletError, quote } from "@kernlet/tensor-types";
import type { Context, Frame } from "./context.ts";
import { CONTROL_INTRINSICS } from "./control-flow.ts";
import type { IntrinsicDefinition } from "./intrinsic.ts";
import { VARIABLE_INTRINSICS } from "./variables.ts";

const INTRINSICS: ReadonlyMap<string, IntrinsicDefinition> = /* @__PURE__ */ new Map(
  [CONTROL_INTRINSICS, VARIABLE_INTRINSICS].flatMap(Object.entries<IntrinsicDefinition>),
);

/** Whether there is a way to carry a node out. */
export function isSupported(operators: Context["operators"], { operator }: Node): boolean {
  return operator === "call" || INTRINSICS.has(operator) || operators.has(operator);
}

/** The values whose data must be known to trace a node. */
export function valuesNeeded({ operators }: Context, node: Node): number[] {
  const names = (INTRINSICS.get(node.operator) ?? operators.get(node.operator)).inputs;
  return node.inputs.filter((value, i): value is number => value !== undefined && needsValue(nameAt(names, i)));
}

/** An operand under the quantization that the model declares for it. */
export function asDeclared(operand: Operand, { name, dtype, quantization }: Value): Operand {
  if (operand.dtype !== dtype) {
    throw new KernletError("InvalidType", `${quote(name)} is declared as ${dtype}, but is ${operand.dtype}`);
  }
  if (quantization && hasKnownShape(operand)) {
    checkQuantization(
      quantization,
      operand.shape.map((size, axis) => (axis === quantization.axis ? pin(size) : exampleOf(size))),
    );
  }
  return operand.quantization === quantization ? operand : { ...operand, quantization };
}

function outputsOf(
  frame: Frame,
  node: Node,
  inputs: readonly (Operand | undefined)[],
  declared: readonly Value[],
): readonly Operand[] {
  const intrinsic = INTRINSICS.get(node.operator);
  if (!intrinsic) {
    const output = declared[0] && { dtype: declared[0].dtype, quantization: declared[0].quantization };
    return prepare(frame.trace, frame.context.operators.get(node.operator), inputs, { output, ...node.attributes });
  }
  if (inputs.includes(undefined) || inputs.length < intrinsic.inputs.filter((name) => !name.startsWith("...")).length) {
    throw new KernletError("InvalidModel", "an input is missing");
  }
  return intrinsic.trace(frame, inputs as Operand[], node);
}

/** Adds a node's steps to the frame's trace, and returns its outputs. An error names the node. */
export function traceNode(
  frame: Frame,
  subgraph: Subgraph,
  at: number,
  inputs: readonly (Operand | undefined)[],
): Operand[] {
  const node = subgraph.nodes[at];
  const declared = node.outputs.map((value) => subgraph.values[value]);
  frame.trace.label = node.label;
  try {
    const outputs = outputsOf(frame, node, inputs, declared);
    if (outputs.length !== declared.length) {
      throw new KernletError(
        "InvalidModel",
        `it gives ${outputs.length} outputs, but the model lists ${declared.length}`,
      );
    }
    // Constants are handed to other programs as they are, and those know nothing of this one's open sizes.
    return outputs.map((output, i) => asDeclared(isConstant(output) ? pinned(output) : output, declared[i]));
  } catch (error) {
    if (!(error instanceof KernletError)) throw error;
    const place = declared[0] ? `node ${at}, making ${quote(declared[0].name)}` : `node ${at}`;
    throw new KernletError(error.code, `${node.label} (${place}): ${error.message}`, { cause: error });
  }
}
