import type { Table } from "../format/flatbuffer.ts";
import type { Rows, Source } from "./row.ts";

function twoSubgraphs(options: Table): number[] {
  return [options.int32(0), options.int32(1)];
}

function declareVariable(options: Table, source: Source): void {
  const [container, name] = [options.string(0), options.string(1)];
  source.declare(["variable", container, name], { name: container ? `${container}/${name}` : name, kind: "tensor" });
}

function declareTable(options: Table, source: Source): void {
  const id = options.int32(0);
  source.declare(["table", id], { name: `table ${id}`, kind: "table" });
}

/** Control flow, variables and hash tables: the graph's intrinsics. */
export const control: Rows = {
  IF: { operator: "if", options: 92, subgraphs: twoSubgraphs },
  WHILE: { operator: "while", options: 93, subgraphs: twoSubgraphs },
  STABLEHLO_COMPOSITE: { operator: "call", options2: 21, subgraphs: (options) => [options.int32(1)] },
  CALL_ONCE: { options: 103, declares: (options, source) => source.initializeWith(options.int32(0)) },
  VAR_HANDLE: { options: 111, declares: declareVariable },
  READ_VARIABLE: { operator: "readVariable" },
  ASSIGN_VARIABLE: { operator: "assignVariable" },
  HASHTABLE: { options: 107, declares: declareTable },
  HASHTABLE_IMPORT: { operator: "importTable" },
  HASHTABLE_FIND: { operator: "findInTable" },
  HASHTABLE_SIZE: { operator: "tableSize" },
};
