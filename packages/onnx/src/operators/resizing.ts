import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import type { NodeReader, Rows } from "../reading/node.ts";
import { perAxis } from "./windows.ts";

const MODES = { nearest: "nearest", linear: "linear", bilinear: "linear", cubic: "cubic" };
const PLACEMENTS = {
  half_pixel: "halfPixel",
  half_pixel_symmetric: "halfPixelCentred",
  pytorch_half_pixel: "halfPixelOrFirst",
  tf_half_pixel_for_nn: "halfPixelUnshifted",
  asymmetric: "origin",
  align_corners: "corners",
  tf_crop_and_resize: "crop",
};
const ROUNDINGS = { round_prefer_floor: "halfDown", round_prefer_ceil: "halfUp", floor: "down", ceil: "up" };
const FITS = { stretch: undefined, not_larger: "within", not_smaller: "cover" };

/** Before version 11, nothing says where the positions lie. This is what ONNX Runtime does. */
function scale(n: NodeReader, scales: Value): Value {
  const options = {
    mode: n.choice("mode", MODES, "nearest"),
    placement: "origin",
    rounding: "upIfShrinking",
    truncates: true,
  };
  return n.op("resize", [n.input(), undefined, scales], options);
}

export const resizing: Rows = {
  Resize(n) {
    if (n.version < 11) return scale(n, n.input(1));
    const [region, placement] = [n.optional(1), n.choice("coordinate_transformation_mode", PLACEMENTS, "half_pixel")];
    return n.op("resize", [n.input(), n.optional(3), n.optional(2), placement === "crop" ? region : undefined], {
      mode: n.choice("mode", MODES, "nearest"),
      axes: perAxis(n, "axes"),
      placement,
      rounding: n.choice("nearest_mode", ROUNDINGS, "round_prefer_floor"),
      fit: n.choice("keep_aspect_ratio_policy", FITS, "stretch"),
      filler: n.float("extrapolation_value", 0),
      cubicSlope: n.float("cubic_coeff_a", -0.75),
      antialias: n.flag("antialias"),
      // So ONNX Runtime does, and quantized models were checked with it.
      truncates: !n.flag("antialias"),
      excludeOutside: n.flag("exclude_outside"),
    });
  },
  Upsample(n) {
    if (n.version >= 9) return scale(n, n.input(1));
    const scales = n.version < 7 ? [1, 1, n.float("height_scale"), n.float("width_scale")] : n.floats("scales");
    return scale(n, n.writer.constant(tensor("float32", [scales.length], scales)));
  },
};
