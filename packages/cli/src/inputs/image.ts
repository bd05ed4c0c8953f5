import { KernletError } from "@kernlet/tensor-types";
import {
  describePreparation,
  type ImageOptions,
  imageInput,
  imageOptionsFor,
  type Normalization,
  type Pixels,
} from "kernlet";
import type { InputOptions, Reader } from "./reader.ts";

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
export async function decodeImage(bytes: Uint8Array): Promise<Pixels> {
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

function assumptionOf(stated: Normalization | undefined, usual: ImageOptions): string {
  if (stated)
    return "the metadata's mean and std do not suit the input's integers, so it gets the image's plain levels";
  return usual.assumed
    ? "the model does not state its range of values, so it gets its family's usual one: set it with --range MIN,MAX, or --mean and --std"
    : "the model does not state its range of values: set it with --range MIN,MAX (often -1,1 or 0,1 or 0,255), or --mean and --std";
}

/** Reads an image in any format that sharp knows. What the flags leave open is as is usual for the model's family. */
export const readImage: Reader = async (file, { model, position, input, about }, options) => {
  const pixels = await decodeImage(await file.whole());
  const usual: ImageOptions = position === 0 ? { assumed: options.assumed, ...imageOptionsFor(model, options) } : {};
  const { fit = usual.fit, layout = usual.layout, size = usual.size } = options;
  const normalization = normalizationOf(options, about.normalization) ?? usual.normalization;
  const image = imageInput(model, pixels, { ...usual, input: position, fit, layout, size, normalization });
  const { normalizationFrom, warning } = image.preparation;
  const remedy = normalizationFrom === "options" ? "change or leave out" : "choose other values with";
  return {
    tensors: [image],
    preprocessing: describePreparation(image.preparation) + (input.quantization ? ", quantized" : ""),
    assumption: normalizationFrom === "assumed" ? assumptionOf(about.normalization, usual) : undefined,
    warning: warning && `${warning}; ${remedy} --range, or --mean and --std`,
    photo: { pixels, image },
  };
};
