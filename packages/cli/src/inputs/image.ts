import { KernletError } from "@kernlet/tensor-types";
import { imageInput, type Normalization, type Pixels, type Preparation } from "kernlet";
import { formatNumber } from "../terminal/text.ts";
import type { InputOptions, Reader } from "./reader.ts";

const FITS = { stretch: "stretched", letterbox: "letterboxed", crop: "cropped" };

/** An image file's pixels: upright, in sRGB, and with 8 bits for each channel. */
async function decode(bytes: Uint8Array): Promise<Pixels> {
  // Loading sharp takes longer than most commands do.
  const { default: sharp } = await import("sharp");
  try {
    const upright = sharp(bytes, { autoOrient: true, failOn: "error" });
    const { data, info } = await upright
      .toColourspace("srgb")
      .ensureAlpha()
      .raw()
      .toBuffer({ resolveWithObject: true });
    return { width: info.width, height: info.height, data };
  } catch (error) {
    const [reason] = (error as Error).message.split("\n");
    throw new KernletError(
      "InvalidValue",
      `it is no .npy, .json or WAV file, and cannot be read as an image: ${reason}`,
    );
  }
}

function normalizationOf({ range, mean, std }: InputOptions, stated?: Normalization): Normalization | undefined {
  if (!range) return (mean ?? std) && { mean: mean ?? stated?.mean ?? [0], std: std ?? stated?.std ?? [1] };
  const step = 255 / (range[1] - range[0]);
  return { mean: [-range[0] * step], std: [step] };
}

function formatValues({ mean, std }: Normalization): string {
  const list = (values: readonly number[]): string => values.map((value) => formatNumber(value, 5)).join(",");
  if (mean.length > 1 || std.length > 1) return `mean ${list(mean)} and std ${list(std)}`;
  return `values from ${[0, 255].map((byte) => formatNumber((byte - mean[0]) / std[0], 3)).join(" to ")}`;
}

function formatPreparation({
  image,
  fit,
  width,
  height,
  channels,
  layout,
  normalization,
  normalizationFrom,
}: Preparation): string {
  const size = image.width === width && image.height === height ? "" : ` ${FITS[fit]} to ${width}x${height}`;
  const colors = channels === 1 ? "grey" : layout === "nchw" ? "RGB planes" : "RGB";
  const source = { options: "as asked", metadata: "from the metadata", assumed: "assumed" }[normalizationFrom];
  return `${image.width}x${image.height}${size}, ${colors}, ${formatValues(normalization)} (${source})`;
}

/** Reads an image in any format that sharp knows. */
export const readImage: Reader = async (bytes, { input, about }, options) => {
  const pixels = await decode(bytes);
  const { fit, layout, size } = options;
  const model = { inputs: [input], outputs: [], metadata: { inputs: [about], outputs: [] } };
  const image = imageInput(model, pixels, {
    fit,
    layout,
    size,
    normalization: normalizationOf(options, about.normalization),
  });
  const isAssumed = image.preparation.normalizationFrom === "assumed";
  return {
    tensors: [image],
    preprocessing: formatPreparation(image.preparation) + (input.quantization ? ", quantized" : ""),
    assumption: isAssumed
      ? "the model does not state its range of values: set it with --range MIN,MAX (often -1,1 or 0,1 or 0,255), or --mean and --std"
      : undefined,
    photo: { pixels, image },
  };
};
