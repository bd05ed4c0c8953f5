import type { Rule } from "@kernlet/graph";
import { untransposed } from "./integer-products.ts";

/** Packs weights straight from the file, where a product takes their transpose, as that of a tied embedding does. */
export const multiplyUntransposed: Rule = {
  operators: ["matmul"],
  apply(draft, { inputs, outputs, attributes }) {
    const matrix = untransposed(draft, inputs[1]);
    if (matrix === undefined || !draft.values[matrix].read) return false;
    draft.node("matmul", [inputs[0], matrix], outputs, { ...attributes, transposeB: !attributes.transposeB });
    return true;
  },
};
