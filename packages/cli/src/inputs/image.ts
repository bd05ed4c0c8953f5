import { KernletError } from "@kernlet/tensor-types";
import { imageInput, type Normalization, type Pixels, type Preparation } from "kernlet";
import { formatNumber } from "../terminal/text.ts";
import type { InputOptions, Reader } from "./reader.ts";

const FITS = { stretch: "stretched", letterbox: "letterboxed", crop: "cropped" };

/** The samples that state no values for black and white, by sharp's names. It would show them as black, white or noise. */
const UNSCALED_SAMPLES: Record<string, string> = {
  char: "signed 8-bit",
  short: "signed 16-bit",
  int: "signed 32-bit",
  uint: "32-bit",
  float: "floating-point",
  double: "floating-point",
};

function checkSamples({ depth, space }: { depth: string; space: string }): void {
  // L*a*b* has a range of its own.
  if (!UNSCALED_SAMPLES[depth] || space.startsWith("lab")) return;
  throw new KernletError(
    "InvalidType",
    `the image has ${UNSCALED_SAMPLES[depth]} samples, whose range is unknown; save it with 8 or 16 unsigned bits, or give its numbers as .npy`,
  );
}

/** An image file's pixels: upright, in sRGB, and with 8 bits for each channel. */
async function decode(bytes: Uint8Array): Promise<Pixels> {
  // Loading sharp takes longer than most commands do.
  const { default: sharp } = await import("sharp");
  try {
    const upright = sharp(bytes, { autoOrient: true, failOn: "error" });
    checkSamples(await upright.metadata());
    const { data, info } = await upright
      .toColourspace("srgb")
      .ensureAlpha()
      .raw()
      .toBuffer({ resolveWithObject: true });
    return { width: info.width, height: info.height, data };
  } catch (error) {
    if (error instanceof KernletError) throw error;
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

function assumptionOf(stated?: Normalization): string {
  return stated
    ? "the metadata's mean and std do not suit the input's integers, so it gets the image's plain levels"
    : "the model does not state its range of values: set it with --range MIN,MAX (often -1,1 or 0,1 or 0,255), or --mean and --std";
}

/** Reads an image in any format that sharp knows. */
export const readImage: Reader = async (file, { input, about }, options) => {
  const pixels = await decode(await file.whole());
  const { fit, layout, size } = options;
  const model = { inputs: [input], outputs: [], metadata: { inputs: [about], outputs: [] } };
  const image = imageInput(model, pixels, {
    fit,
    layout,
    size,
    normalization: normalizationOf(options, about.normalization),
  });
  const { normalizationFrom, warning } = image.preparation;
  const remedy = normalizationFrom === "options" ? "change or leave out" : "choose other values with";
  return {
    tensors: [image],
    preprocessing: formatPreparation(image.preparation) + (input.quantization ? ", quantized" : ""),
    assumption: normalizationFrom === "assumed" ? assumptionOf(about.normalization) : undefined,
    warning: warning && `${warning}; ${remedy} --range, or --mean and --std`,
    photo: { pixels, image },
  };
};
