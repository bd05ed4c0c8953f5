import type { Subgraph } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import { quote } from "@kernlet/tensor-types";
import { itemAt, within } from "./errors.ts";
import { OPERATOR, SUBGRAPH, TENSOR } from "./format/fields.ts";
import type { Table } from "./format/flatbuffer.ts";
import { initialState, type ModelState } from "./model-state.ts";
import type { OperatorKind } from "./operators/index.ts";
import { readOperator } from "./read-operator.ts";
import { TensorBuilder } from "./tensor-builder.ts";
import { type Origin, readTensor } from "./tensors/read-tensor.ts";

/** What all subgraphs of a model refer to. */
export interface ModelParts {
  readonly buffers: readonly Bytes[];
  readonly kinds: readonly OperatorKind[];
  readonly state: ModelState;
}

/** A subgraph, with the value that stands for each of the file's input and output tensors. */
export interface ReadSubgraph {
  readonly subgraph: Subgraph;
  readonly inputs: ReadonlyMap<number, number>;
  readonly outputs: ReadonlyMap<number, number>;
}

/** Reads subgraph number `position` of a model. */
export function readSubgraph(table: Table, position: number, { buffers, kinds, state }: ModelParts): ReadSubgraph {
  const tensors = table.tables(SUBGRAPH.tensors);
  const operators = table.tables(SUBGRAPH.operators);
  const [inputs, results] = [SUBGRAPH.inputs, SUBGRAPH.outputs].map((field) => table.numbers(field));
  for (const tensor of [...inputs, ...results]) itemAt(tensors, tensor, "tensor");

  const given = new Set(inputs);
  const written = new Set(operators.flatMap((operator) => operator.numbers(OPERATOR.outputs)));
  const origins = tensors.map((tensor, index): Origin => {
    if (given.has(index)) return "input";
    if (tensor.bool(TENSOR.isVariable)) return "state";
    return written.has(index) ? "operator" : "file";
  });
  const builder = new TensorBuilder(tensors.map((tensor, index) => readTensor(tensor, buffers, origins[index])));
  for (const [index, tensor] of builder.tensors.entries()) {
    if (origins[index] !== "state") continue;
    const initial = initialState(table.file, tensor);
    builder.setState(index, state.handle([position, index], { name: tensor.name, kind: "tensor", ...initial }));
  }

  for (const [index, operator] of operators.entries()) {
    const kind = itemAt(kinds, operator.int32(OPERATOR.code), "operator code");
    within(
      () => `${quote(kind.label)}, operator ${index} of subgraph ${position}`,
      () => readOperator(operator, kind, { subgraph: position, builder, state }),
    );
  }
  const outputs = results.map((tensor) => builder.read(tensor));
  return {
    subgraph: { ...builder.subgraph(outputs, table.string(SUBGRAPH.name)), inputs },
    inputs: new Map(inputs.map((tensor) => [tensor, tensor])),
    outputs: new Map(results.map((tensor, index) => [tensor, outputs[index]])),
  };
}
