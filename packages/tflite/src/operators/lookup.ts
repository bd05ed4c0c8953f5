import { unsupported } from "../errors.ts";
import { choice } from "./options.ts";
import type { Rows } from "./row.ts";

const SPARSE = 1;
const DENSE = 2;

/** Operators that look rows up by key or by hash. */
export const lookup: Rows = {
  HASHTABLE_LOOKUP: { operator: "hashtableLookup" },
  EMBEDDING_LOOKUP: { operator: "embeddingLookup", attributes: () => ({ signed: true }) },
  EMBEDDING_LOOKUP_SPARSE: {
    operator: "sparseEmbeddingLookup",
    options: 20,
    attributes: (options) => ({ combiner: choice("combiner", options.byte(0), ["sum", "mean", "norm"]) }),
  },
  LSH_PROJECTION: {
    operator: "hashProjection",
    options: 4,
    attributes: (options) => {
      const type = options.byte(0);
      if (type !== SPARSE && type !== DENSE) throw unsupported(`projection type ${type}`);
      return { sparse: type === SPARSE };
    },
  },
  SKIP_GRAM: {
    operator: "skipGrams",
    options: 18,
    attributes: (options) => ({ size: options.int32(0), maxSkip: options.int32(1), shorter: options.bool(2) }),
  },
};
