import type { Attributes } from "@kernlet/graph";
import type { Table } from "../format/flatbuffer.ts";
import type { Rows } from "./row.ts";

function keepDims(options: Table): Attributes {
  return { keepDims: options.bool(0) };
}

/** Operators that reduce or normalize along axes. */
export const reduction: Rows = {
  MEAN: { operator: "mean", options: 27, attributes: keepDims },
  SOFTMAX: { operator: "softmax", options: 9, attributes: (options) => ({ beta: options.float32(0) }) },
};
