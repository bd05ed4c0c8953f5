import type { Rule } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";

/** Counts from 0 to a size in integers, and converts afterwards. A size that has become a float cannot stay open. */
export const countInIntegers: Rule = {
  operators: ["range"],
  apply(draft, { inputs: [start, limit, step], outputs, attributes }) {
    const size = draft.writer(limit, "cast")?.inputs[0];
    const holds = (value: number | undefined, number: number): boolean => {
      const { dtype, shape, read } = draft.values[value ?? -1] ?? {};
      return dtype === "float32" && shape.length === 0 && read?.().data[0] === number;
    };
    if (size === undefined || draft.values[size].dtype !== "int64" || !holds(start, 0) || !holds(step, 1)) return false;
    const [zero, one] = [0, 1].map((number) => draft.constant(tensor("int64", [], [number])));
    draft.node("cast", [draft.op("range", [zero, size, one], attributes, { dtype: "int64", shape: [-1] })], outputs);
    return true;
  },
};
