import type { Rows } from "./row.ts";

/** Operators that gather, scatter or compute indices. */
export const indexing: Rows = {
  GATHER: {
    operator: "gather",
    options: 23,
    attributes: (options) => ({ axis: options.int32(0), batchDims: options.int32(1) }),
  },
};
