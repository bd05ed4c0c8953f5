import type { Subgraph, Value } from "@kernlet/graph";
import { hasKnownShape, isKnown, lazyConstant, type Operand } from "@kernlet/tensor-ops/steps";
import { quote, type Tensor } from "@kernlet/tensor-types";
import type { Frame } from "./context.ts";
import { asDeclared, traceNode, valuesNeeded } from "./trace-node.ts";

/** One operand for each of a graph's constants, whatever shapes it is compiled for, so that they are packed once. */
const constants = new WeakMap<Value, Operand>();

function graphConstant(value: Value): Operand {
  const operand = constants.get(value) ?? lazyConstant(value, value.read as () => Tensor);
  constants.set(value, operand);
  return operand;
}

/** The node from which on shapes depend on data. */
export interface Cut {
  readonly start: number;
  readonly reason: string;
  /** The values whose data decides them. */
  readonly byValue: readonly number[];
}

/** The operands that a subgraph's values stand for while it is traced. */
export class Walk {
  readonly operands = new Map<number, Operand>();
  private readonly subgraph: Subgraph;

  constructor(subgraph: Subgraph, known: Iterable<readonly [value: number, operand: Operand]>) {
    this.subgraph = subgraph;
    for (const [value, operand] of known) this.operands.set(value, asDeclared(operand, subgraph.values[value]));
  }

  operandOf(value: number): Operand {
    return this.operands.get(value) ?? graphConstant(this.subgraph.values[value]);
  }

  /** Traces the nodes from `start` on, as far as their shapes can be known. */
  trace(frame: Frame, start = 0): Cut | undefined {
    const { subgraph } = this;
    for (let at = start; at < subgraph.nodes.length; at++) {
      const node = subgraph.nodes[at];
      const unknown = valuesNeeded(frame.context, node).filter((value) => !isKnown(this.operandOf(value)));
      if (unknown.length > 0) {
        const reason = `${node.label} takes its shape from the data of ${quote(subgraph.values[unknown[0]].name)}`;
        return { start: at, reason, byValue: unknown };
      }
      const inputs = node.inputs.map((value) => (value === undefined ? value : this.operandOf(value)));
      const { state } = frame;
      const outputs = traceNode(frame, subgraph, at, inputs);
      for (const [i, value] of node.outputs.entries()) this.operands.set(value, outputs[i]);
      const changed = state === frame.state ? outputs : [...outputs, ...frame.state];
      if (at + 1 < subgraph.nodes.length && changed.some((slot) => slot && !hasKnownShape(slot))) {
        return { start: at + 1, reason: `${node.label} gives a shape that depends on data`, byValue: [] };
      }
    }
    return undefined;
  }
}

/** Traces a whole subgraph into a frame, and gives its results, unless a shape in it depends on data. */
export function traceSubgraph(frame: Frame, subgraph: Subgraph, args: readonly Operand[]): Operand[] | undefined {
  const walk = new Walk(
    subgraph,
    subgraph.inputs.map((value, i) => [value, args[i]]),
  );
  const results = walk.trace(frame) ? undefined : subgraph.outputs.map((value) => walk.operandOf(value));
  return results?.every(hasKnownShape) ? results : undefined;
}
