import type { Rows } from "../reading/node.ts";
import { convolutionOptions } from "./convolution.ts";
import { slideOptions } from "./windows.ts";

// The modes lost their "bi" in version 20.
const MODES = { nearest: "nearest", linear: "linear", bilinear: "linear", cubic: "cubic", bicubic: "cubic" };
const BORDERS = { zeros: "zeros", border: "edge", reflection: "reflect" };

export const sampling: Rows = {
  AffineGrid: (n) => n.op("affineGrid", n.inputs(), { alignCorners: n.flag("align_corners") }),
  Col2Im: (n) => n.op("addPatches", n.inputs(), slideOptions(n)),
  DeformConv: (n) =>
    n.op("deformedConvolution", [n.input(0), n.input(1), n.input(2), n.optional(3), n.optional(4)], {
      ...convolutionOptions(n),
      offsetGroups: n.int("offset_group", 1),
    }),
  GridSample: (n) =>
    n.op("sampleGrid", [n.input(0), n.cast(n.input(1), n.input(0).dtype)], {
      mode: n.choice("mode", MODES, "linear"),
      border: n.choice("padding_mode", BORDERS, "zeros"),
      alignCorners: n.flag("align_corners"),
      channelsFirst: true,
    }),
  MaxRoiPool(n) {
    // Each row is an image's number and then a box.
    const [images, boxes] = [
      [0, 1],
      [1, Infinity],
    ].map(([from, to]) => n.op("sliceAxes", [n.input(1), [from], [to], [1]]));
    return n.op("maxPoolRegions", [n.input(0), boxes, n.cast(n.op("reshape", [images, [-1]]), "int32")], {
      bins: n.ints("pooled_shape"),
      scale: n.float("spatial_scale", 1),
      channelsFirst: true,
    });
  },
  RoiAlign: (n) =>
    n.op("alignRegions", n.inputs(), {
      bins: [n.int("output_height", 1), n.int("output_width", 1)],
      scale: n.float("spatial_scale", 1),
      samples: Math.max(0, n.int("sampling_ratio", 0)),
      halfPixel: n.choice(
        "coordinate_transformation_mode",
        { half_pixel: true, output_half_pixel: false },
        n.version < 16 ? "output_half_pixel" : "half_pixel",
      ),
      takesLargest: n.choice("mode", { avg: false, max: true }, "avg"),
      channelsFirst: true,
    }),
};
