import { OPERATOR_CODE } from "../format/fields.ts";
import type { Table } from "../format/flatbuffer.ts";
import { audio } from "./audio.ts";
import { builtinNames } from "./builtin-names.ts";
import { control } from "./control.ts";
import { convolution } from "./convolution.ts";
import { detection } from "./detection.ts";
import { elementwise } from "./elementwise.ts";
import { indexing } from "./indexing.ts";
import { lookup } from "./lookup.ts";
import { movement } from "./movement.ts";
import { random } from "./random.ts";
import { recurrent } from "./recurrent.ts";
import { reduction } from "./reduction.ts";
import type { Row, Rows } from "./row.ts";

/** Every family's rows. */
export const families: readonly Rows[] = [
  elementwise,
  movement,
  indexing,
  reduction,
  convolution,
  recurrent,
  lookup,
  detection,
  audio,
  random,
  control,
];

/** An operator that a file lists, and how to read its uses. */
export interface OperatorKind {
  readonly label: string;
  readonly row: Row;
}

function findRow(key: string): Row | undefined {
  return families.find((rows) => Object.hasOwn(rows, key))?.[key];
}

/** Reads an `OperatorCode`. One without a row still gives nodes, so that all that are missing can be named at once. */
export function readOperatorKind(table: Table): OperatorKind {
  const code = Math.max(table.byte(OPERATOR_CODE.oldBuiltin), table.int32(OPERATOR_CODE.builtin));
  const name = builtinNames[code] ?? `BUILTIN_${code}`;
  if (name !== "CUSTOM") return { label: name, row: findRow(name) ?? { operator: `unsupported:${name}` } };
  const label = table.string(OPERATOR_CODE.custom);
  const operator = `custom:${label}`;
  return {
    label,
    row: findRow(operator) ?? { operator, attributes: (_, source) => ({ options: source.customOptions }) },
  };
}
