import type { Normalization } from "@kernlet/graph";
import type { Preparation } from "./plan.ts";

const FITS = { stretch: "stretched", letterbox: "letterboxed", crop: "cropped" };
const SOURCES = { options: "as asked", metadata: "from the metadata", assumed: "assumed" };

/** A number with at most so many significant digits. */
export function brief(value: number, digits = 3): string {
  return `${Number(value.toPrecision(digits))}`;
}

function describeValues({ mean, std }: Normalization): string {
  const list = (values: readonly number[]): string => values.map((value) => brief(value, 5)).join(",");
  if (mean.length > 1 || std.length > 1) return `mean ${list(mean)} and std ${list(std)}`;
  return `values from ${[0, 255].map((byte) => brief((byte - mean[0]) / std[0])).join(" to ")}`;
}

/** What was done to an image, in words: `640x480 cropped to 224x224, RGB, values from -1 to 1 (assumed)`. */
export function describePreparation(preparation: Preparation): string {
  const { image, fit, width, height, channels, channelOrder = "rgb", layout } = preparation;
  const size = image.width === width && image.height === height ? "" : ` ${FITS[fit]} to ${width}x${height}`;
  const colors = channels === 1 ? "grey" : `${channelOrder.toUpperCase()}${layout === "nchw" ? " planes" : ""}`;
  const values = `${describeValues(preparation.normalization)} (${SOURCES[preparation.normalizationFrom]})`;
  return `${image.width}x${image.height}${size}, ${colors}, ${values}`;
}
