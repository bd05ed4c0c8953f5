import type { Attributes } from "@kernlet/graph";
import type { Table } from "../format/flatbuffer.ts";
import type { Rows, Source } from "./row.ts";

function indexType(_: Table, { outputs }: Source): Attributes {
  return { indexType: outputs[1]?.dtype };
}

/** Operators that gather, scatter or compute indices. */
export const indexing: Rows = {
  GATHER: {
    operator: "gather",
    options: 23,
    attributes: (options) => ({ axis: options.int32(0), batchDims: options.int32(1) }),
  },
  GATHER_ND: { operator: "gatherNd" },
  SCATTER_ND: { operator: "scatterNd" },
  SPARSE_TO_DENSE: { operator: "sparseToDense" },
  DYNAMIC_UPDATE_SLICE: { operator: "updateSlice" },
  ONE_HOT: { operator: "oneHot", options: 61, attributes: (options) => ({ axis: options.int32(0) }) },
  WHERE: { operator: "nonzero" },
  TOPK_V2: { operator: "topK", attributes: indexType },
  UNIQUE: { operator: "unique", attributes: indexType },
  SEGMENT_SUM: { operator: "segmentSum" },
  UNSORTED_SEGMENT_SUM: { operator: "reduceSegments" },
  UNSORTED_SEGMENT_PROD: { operator: "reduceSegments", attributes: () => ({ reduction: "product" }) },
  UNSORTED_SEGMENT_MAX: { operator: "reduceSegments", attributes: () => ({ reduction: "max" }) },
  UNSORTED_SEGMENT_MIN: { operator: "reduceSegments", attributes: () => ({ reduction: "min" }) },
};
