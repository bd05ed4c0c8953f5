import type { Attributes, Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { onesLike } from "./constants.ts";
import { isEmpty } from "./movement.ts";

const REDUCTIONS = { none: "replace", add: "sum", mul: "product", max: "max", min: "min", mean: "mean" };

function scatter(n: NodeReader, operator: string, options: Attributes = {}): Value {
  const [input, indices, updates] = [n.input(0), n.input(1), n.input(2)];
  const combine = n.choice("reduction", REDUCTIONS, "none");
  const update = (into: Value, values: Value, combine: string): Value =>
    n.op(operator, [into, indices, values], { ...options, combine, fromEnd: true });
  if (combine !== "replace" && input.dtype === "string") throw new Unsupported("a reduction of strings");
  if (combine !== "mean") return update(input, updates, combine);
  const [dtype, divide] = input.dtype.startsWith("float")
    ? (["float64", "divide"] as const)
    : (["int64", "floorDivide"] as const);
  const sums = update(n.cast(input, dtype), n.cast(updates, dtype), "sum");
  const counts = update(onesLike(n, input, dtype), onesLike(n, updates, dtype), "sum");
  return n.cast(n.op(divide, [sums, counts]), input.dtype);
}

function scatterElements(n: NodeReader): Value {
  return scatter(n, "updateElements", { axis: n.int("axis", 0) });
}

/** The input and the axis to work along. Without an axis, that is all of its elements in a row. */
function inputAlongAxis(n: NodeReader): [input: Value, axis: number] {
  return [n.has("axis") ? n.input() : n.op("reshape", [n.input(), [-1]]), n.int("axis", 0)];
}

export const indexing: Rows = {
  Compress(n) {
    const [input, axis] = inputAlongAxis(n);
    const indices = n.op("removeAxes", [n.op("nonzero", [n.input(1)], {}, "int64"), [1]]);
    return n.op("gather", [input, indices], { axis });
  },
  Gather: (n) => n.op("gather", n.inputs(), { axis: n.int("axis", 0), fromEnd: true }),
  GatherElements: (n) => n.op("gatherElements", n.inputs(), { axis: n.int("axis", 0), fromEnd: true }),
  GatherND: (n) => n.op("gatherNd", n.inputs(), { batchDims: n.int("batch_dims", 0), fromEnd: true }),
  NonMaxSuppression(n) {
    const [limit, overlap, score] = [2, 3, 4].map((position) =>
      [n.optional(position)].find((given) => !isEmpty(given)),
    );
    const args = [n.input(0), n.input(1), limit ?? [0], overlap ?? 0, score];
    return n.op("suppressByClass", args, { centered: n.flag("center_point_box") }, "int64");
  },
  NonZero(n) {
    const input = n.input();
    const marks =
      input.dtype === "string"
        ? n.op("notEqual", [input, n.writer.constant(tensor("string", [], [""]))], {}, "bool")
        : input;
    // ONNX Runtime takes a scalar for a vector.
    return n.op("transpose", [n.op("nonzero", [n.op("expand", [marks, [1]])], {}, "int64")]);
  },
  OneHot(n) {
    const [indices, depth] = [0, 1].map((position) => n.cast(n.input(position), "int64"));
    const [off, on] = [0, 1].map((at) => n.op("gather", [n.input(2), [at]]));
    return n.op("oneHot", [indices, depth, on, off], { axis: n.int("axis", -1), fromEnd: true }, on.dtype);
  },
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: (n) => scatter(n, "updateNd"),
  TensorScatter(n) {
    const circular = n.choice("mode", { linear: false, circular: true }, "linear");
    return n.op("updateSequences", [n.input(0), n.input(1), n.optional(2)], { axis: n.int("axis", -2), circular });
  },
  TopK(n) {
    n.ignore("sorted");
    const args = [n.input(), n.version < 10 ? [n.int("k")] : n.input(1)];
    const options = { axis: n.int("axis", -1), least: !n.flag("largest", true) };
    return n.writer.node("topAlong", args, options, [n.input().dtype, "int64"]);
  },
  Unique(n) {
    const [input, axis] = inputAlongAxis(n);
    const groups = n.writer.node("groupSlices", [input], { axis, sorted: n.flag("sorted", true) }, [
      "int64",
      "int64",
      "int64",
    ]);
    return [n.op("gather", [input, groups[0]], { axis }), ...groups];
  },
};
