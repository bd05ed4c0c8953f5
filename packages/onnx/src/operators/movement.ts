import type { Rows } from "../reading/node.ts";

export const movement: Rows = {
  Concat: (n) => n.op("concat", n.inputs(), { axis: n.int("axis") }),
  Expand: "expand",
  Flatten: (n) => n.op("flatten", [n.input()], { axis: n.int("axis", 1) }),
  Gather: (n) => n.op("gather", n.inputs(), { axis: n.int("axis", 0), fromEnd: true }),
  Reshape: (n) => n.op("reshape", n.inputs(), { keepsAtZero: !n.flag("allowzero") }),
  Shape(n) {
    const shape = n.op("shapeOf", [n.input()], {}, "int64");
    const isWhole = !n.has("start") && !n.has("end");
    return isWhole ? shape : n.op("sliceAxes", [shape, [n.int("start", 0)], [n.int("end", Infinity)]]);
  },
  Size: (n) => n.op("product", [n.op("shapeOf", [n.input()], {}, "int64")]),
  Slice: (n) =>
    n.op("sliceAxes", [
      n.input(),
      n.movedInts("starts", 1, 10),
      n.movedInts("ends", 2, 10),
      n.movedInts("axes", 3, 10),
      n.optional(4),
    ]),
  Squeeze: (n) => n.op("removeAxes", [n.input(), n.movedInts("axes", 1, 13)]),
  Tile: "tile",
  Transpose: (n) => n.op("transpose", [n.input(), n.maybeInts("perm")]),
  Unsqueeze: (n) => n.op("insertAxes", [n.input(), n.movedInts("axes", 1, 13)]),
};
