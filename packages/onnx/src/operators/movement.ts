import type { Value } from "@kernlet/graph";
import { damaged } from "../errors.ts";
import type { NodeReader, Row, Rows } from "../reading/node.ts";
import type { Argument } from "../reading/writer.ts";

const PAD_MODES = { constant: "constant", edge: "edge", reflect: "reflect", wrap: "wrap" };

/** Whether an input is a constant or a list with no elements. */
export function isEmpty(argument: Argument): boolean {
  if (typeof argument !== "object") return false;
  return "length" in argument ? argument.length === 0 : argument.read !== undefined && argument.shape.includes(0);
}

function blocks(operator: string): Row {
  return (n) => {
    const blockLast = n.choice("mode", { DCR: false, CRD: true }, "DCR");
    return n.op(operator, [n.input()], { blockSize: n.int("blocksize"), blockLast });
  };
}

function split(n: NodeReader): Value[] {
  const [input, axis, sizes] = [n.input(), [n.int("axis", 0)], n.movedInts("split", 1, 13)];
  const count = n.outputs.length;
  const types = n.outputs.map(() => input.dtype);
  if (n.int("num_outputs", count) !== count) throw damaged(`num_outputs differs from the ${count} outputs`);
  if (sizes && !isEmpty(sizes)) return n.writer.node("split", [input, axis, sizes], { count }, types);
  return n.writer.node(n.version < 18 ? "split" : "chunk", [input, axis], { count }, types);
}

export const movement: Rows = {
  CenterCropPad: (n) => n.op("cropOrPad", [n.input(0), n.input(1), n.maybeInts("axes")]),
  Concat: (n) => n.op("concat", n.inputs(), { axis: n.int("axis") }),
  Crop(n) {
    const [border, size] = [n.ints("border"), n.ints("scale", [])];
    if (border.length !== 4 || border.some((width) => width < 0)) throw damaged(`[${border}] is no border`);
    const [left, top, right, bottom] = border;
    const ends =
      size.length > 0 ? size.map((own, axis) => own + (axis ? left : top)) : [-bottom || Infinity, -right || Infinity];
    return n.op("sliceAxes", [n.input(), [top, left], ends, [2, 3]]);
  },
  DepthToSpace: blocks("channelsToPixels"),
  Expand: "expand",
  Flatten: (n) => n.op("flatten", [n.input()], { axis: n.int("axis", 1) }),
  Pad(n) {
    const amounts = n.movedInts(n.version < 2 ? "paddings" : "pads", 1, 11);
    const value = n.version < 11 ? n.float("value", 0) || undefined : n.optional(2);
    return n.op("padAxes", [n.input(), amounts, value, n.optional(3)], {
      mode: n.choice("mode", PAD_MODES, "constant"),
    });
  },
  Reshape: (n) => n.op("reshape", [n.input(), n.movedInts("shape", 1, 5)], { keepsAtZero: !n.flag("allowzero") }),
  ReverseSequence: (n) =>
    n.op("reverseSequence", n.inputs(), { axis: n.int("time_axis", 0), batchAxis: n.int("batch_axis", 1) }),
  Shape(n) {
    const shape = n.op("shapeOf", [n.input()], {}, "int64");
    const isWhole = !n.has("start") && !n.has("end");
    return isWhole ? shape : n.op("sliceAxes", [shape, [n.int("start", 0)], [n.int("end", Infinity)]]);
  },
  Size: (n) => n.op("product", [n.op("shapeOf", [n.input()], {}, "int64")]),
  Slice(n) {
    const bounds = ["starts", "ends", "axes"].map((name, i) => n.movedInts(name, i + 1, 10));
    return n.op("sliceAxes", [n.input(), ...bounds, n.optional(4)], { reachesFirst: true });
  },
  SpaceToDepth: blocks("pixelsToChannels"),
  Split: split,
  Squeeze: (n) => n.op("removeAxes", [n.input(), n.movedInts("axes", 1, 13)]),
  Tile: "tile",
  Transpose: (n) => n.op("transpose", [n.input(), n.maybeInts("perm")]),
  Unsqueeze: (n) => n.op("insertAxes", [n.input(), n.movedInts("axes", 1, 13)]),
};
