import type { Value } from "@kernlet/graph";
import { GENERATOR } from "@kernlet/graph";
import { damaged, itemAt } from "./errors.ts";
import { OPERATOR } from "./format/fields.ts";
import type { Table } from "./format/flatbuffer.ts";
import { findInFlexMap } from "./format/flexbuffer.ts";
import type { ModelState } from "./model-state.ts";
import type { OperatorKind } from "./operators/index.ts";
import type { NodeRow, Source } from "./operators/row.ts";
import type { TensorBuilder } from "./tensor-builder.ts";
import { asSignedWeights } from "./tensors/signed-weights.ts";
import { usePacked } from "./use-packed.ts";

/** The subgraph that an operator is in. */
export interface Place {
  readonly subgraph: number;
  readonly builder: TensorBuilder;
  readonly state: ModelState;
}

const LEFT_OUT = -1;
/** What an operand may cost: for a state tensor, a value and a node. */
const OPERAND_COST = 32;

/** Adds what one operator of the file stands for to its subgraph. */
export function readOperator(
  table: Table,
  { label, row: given }: OperatorKind,
  { subgraph, builder, state }: Place,
): void {
  const declared = (tensor: number): Value => itemAt(builder.tensors, tensor, "tensor");
  const inputs = table.numbers(OPERATOR.inputs).map((tensor) => (tensor === LEFT_OUT ? undefined : tensor));
  const outputs = table.numbers(OPERATOR.outputs);
  table.file.spend((inputs.length + outputs.length) * OPERAND_COST);
  const customOptions = table.file.read(table.payload(OPERATOR.customOptions, OPERATOR.customOptionsOffset));
  const options = given.options2
    ? table.union(OPERATOR.options2, given.options2)
    : table.union(OPERATOR.options, given.options);
  const source: Source = {
    inputs: inputs.map((tensor) => (tensor === undefined ? undefined : declared(tensor))),
    outputs: outputs.map(declared),
    intermediates: table.numbers(OPERATOR.intermediates).map(declared),
    customOptions,
    customNumber(key) {
      table.file.spend(customOptions.length);
      return findInFlexMap(customOptions, key);
    },
    declare(key, variable) {
      if (outputs.length !== 1) throw damaged(`1 output is needed, but there are ${outputs.length}`);
      builder.setHandle(outputs[0], state.handle(key, variable));
    },
    initializeWith: (initializer) => state.addInitializer(subgraph, initializer),
  };
  if ("declares" in given) {
    given.declares(options, source);
    return;
  }

  const plain = given.preferred?.inputs(options, source);
  const row: NodeRow = given.preferred && plain ? { operator: given.preferred.operator, inputs: () => plain } : given;
  const operands = row.inputs?.(options, source).map((from) => (typeof from === "number" ? inputs[from] : from)) ?? [
    ...inputs,
  ];
  const updated = (row.state?.(options, source) ?? []).map((position) => {
    const tensor = operands[position];
    if (typeof tensor !== "number") throw damaged("a state input is left out");
    return tensor;
  });
  if (row.seeds) {
    const generator = builder.addState(GENERATOR, state.generator(row.seeds(options, source)));
    operands.push(generator);
    updated.push(generator);
  }
  const isHybrid = row.signedWeights && source.inputs[0]?.dtype === "float32";
  const read = (tensor: number): number =>
    isHybrid ? asSignedWeights(builder, builder.read(tensor)) : builder.read(tensor);
  const node = {
    operator: typeof row.operator === "string" ? row.operator : row.operator(options, source),
    label,
    inputs: operands.map((operand) => {
      if (typeof operand === "number") return read(operand);
      return operand && builder.constant(operand, `${label} option`);
    }),
    attributes: row.attributes?.(options, source) ?? {},
    ...(row.subgraphs && { subgraphs: row.subgraphs(options, source) }),
  };
  builder.addNode(usePacked(builder, node, source.outputs), outputs, updated);
}
