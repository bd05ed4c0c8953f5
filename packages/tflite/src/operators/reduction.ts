import type { Attributes } from "@kernlet/graph";
import { unsupported } from "../errors.ts";
import type { Table } from "../format/flatbuffer.ts";
import { choice } from "./options.ts";
import type { Rows } from "./row.ts";

function keepDims(options: Table): Attributes {
  return { keepDims: options.bool(0) };
}

function windowReducer(options: Table): Attributes {
  const code = options.int32(0);
  const reducer = ["sum", "product", "min", "max", "all", "any"][code - 1];
  if (!reducer) throw unsupported(`reduce function ${code}`);
  return { reducer };
}

/** Operators that reduce or normalize along axes. */
export const reduction: Rows = {
  MEAN: { operator: "mean", options: 27, attributes: keepDims },
  SUM: { operator: "sum", options: 27, attributes: keepDims },
  REDUCE_PROD: { operator: "product", options: 27, attributes: keepDims },
  REDUCE_MAX: { operator: "reduceMax", options: 27, attributes: keepDims },
  REDUCE_MIN: { operator: "reduceMin", options: 27, attributes: keepDims },
  REDUCE_ANY: { operator: "reduceAny", options: 27, attributes: keepDims },
  REDUCE_ALL: { operator: "reduceAll", options: 27, attributes: keepDims },
  ARG_MAX: { operator: "argMax" },
  ARG_MIN: { operator: "argMin" },
  CUMSUM: {
    operator: "cumulativeSum",
    options: 102,
    attributes: (options) => ({ exclusive: options.bool(0), reverse: options.bool(1) }),
  },
  REDUCE_WINDOW: { operator: "reduceWindow", options2: 20, attributes: windowReducer },
  SOFTMAX: { operator: "softmax", options: 9, attributes: (options) => ({ beta: options.float32(0) }) },
  LOG_SOFTMAX: { operator: "logSoftmax" },
  L2_NORMALIZATION: {
    operator: "l2Normalize",
    options: 12,
    attributes: (options) => choice("fused activation", options.byte(0), [{}]),
  },
  LOCAL_RESPONSE_NORMALIZATION: {
    operator: "localResponseNormalize",
    options: 13,
    attributes: (options) => ({
      radius: options.int32(0),
      bias: options.float32(1),
      alpha: options.float32(2),
      beta: options.float32(3),
    }),
  },
};
