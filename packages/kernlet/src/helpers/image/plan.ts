import type { Normalization, TensorMetadata } from "@kernlet/graph";
import type { TensorInfo } from "@kernlet/runtime";
import { formatType, KernletError, type PerTensorQuantization, quote, type Shape } from "@kernlet/tensor-types";
import { type Levels, planLevels } from "./levels.ts";

/** An image as rows of red, green, blue and alpha bytes, such as an `ImageData`. */
export interface Pixels {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8ClampedArray | Uint8Array;
}

/** A rectangle in an image's pixels. */
export interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** How an image becomes a model's input. */
export interface ImageOptions {
  /** The position of the input among the model's. 0 by default. */
  readonly input?: number;
  /** For an image of other proportions: distort it (the default), add black bars, or keep only its middle. */
  readonly fit?: "stretch" | "letterbox" | "crop";
  /** Applied to values from 0 to 255, instead of the metadata's. */
  readonly normalization?: Normalization;
  /** Needed only where the shape allows both, when the default is `"nhwc"`. */
  readonly layout?: "nhwc" | "nchw";
  /** The size for dynamic dimensions. The image's own by default. */
  readonly size?: { readonly width: number; readonly height: number };
  /** The red, green and blue that show through transparent pixels. White by default. */
  readonly background?: readonly [number, number, number];
}

/** What was done to an image. */
export interface Preparation extends Levels {
  readonly width: number;
  readonly height: number;
  /** 3 for red, green and blue, or 1 for grey. */
  readonly channels: number;
  readonly layout: "nhwc" | "nchw";
  readonly fit: "stretch" | "letterbox" | "crop";
  /** The size of the image that was given. */
  readonly image: { readonly width: number; readonly height: number };
  /** The part of the image that the input shows. With bars, it reaches beyond the image. */
  readonly region: Box;
}

/** A preparation, and the input that it makes. */
export interface Plan {
  readonly preparation: Preparation;
  readonly shape: Shape;
  /** Absent for floats. An integer type without one has steps of 1. */
  readonly quantization?: PerTensorQuantization;
}

/** The axes that an image input may have, the likeliest first: batch, height, width and channel. */
const AXES = { nhwc: ["nhwc", "hwc", "nhw", "hw"], nchw: ["nchw", "chw"] };
const IMAGE_TYPES = /^(float(16|32|64)|u?int(8|16)|int32)$/;
const MOST_PIXELS = 2 ** 28;

function invalid(problem: string): KernletError {
  return new KernletError("InvalidArgument", problem);
}

function checkSize(what: string, width: number, height: number): void {
  if ([width, height].every((side) => Number.isInteger(side) && side > 0) && width * height <= MOST_PIXELS) return;
  throw invalid(`${what} must have from 1 to ${MOST_PIXELS} pixels, got ${width} by ${height}`);
}

/** Refuses anything but whole RGBA pixels. */
export function checkPixels(pixels: Pixels): void {
  if (!ArrayBuffer.isView(pixels?.data) || pixels.data.BYTES_PER_ELEMENT !== 1) {
    throw invalid("an image must be { width, height, data } with RGBA bytes, such as an ImageData");
  }
  const { width, height, data } = pixels;
  checkSize("an image", width, height);
  if (data.length !== 4 * width * height) {
    throw invalid(`an image of ${width} by ${height} needs ${4 * width * height} RGBA bytes, got ${data.length}`);
  }
}

function axesOf({ shape }: TensorInfo, layout?: "nhwc" | "nchw"): string | undefined {
  const suits = (axis: string, size: number, rank: number): boolean => {
    if (axis === "n") return Math.abs(size) === 1;
    if (axis === "c") return size === 1 || size === 3;
    // Without four axes, a side of 1 is more likely a list of features with its batch.
    return size > 1 || (size === -1 ? rank > 2 : rank === 4);
  };
  const candidates = layout ? AXES[layout] : [...AXES.nhwc, ...AXES.nchw];
  return candidates?.find(
    (axes) => axes.length === shape.length && shape.every((size, i) => suits(axes[i], size, axes.length)),
  );
}

function regionOf(image: Pixels, width: number, height: number, fit: Preparation["fit"]): Box {
  if (fit === "stretch") return { x: 0, y: 0, width: image.width, height: image.height };
  if (fit !== "letterbox" && fit !== "crop")
    throw invalid(`fit must be stretch, letterbox or crop, got ${quote(String(fit))}`);
  const step = (fit === "crop" ? Math.min : Math.max)(image.width / width, image.height / height);
  return {
    x: (image.width - step * width) / 2,
    y: (image.height - step * height) / 2,
    width: step * width,
    height: step * height,
  };
}

/** Decides how an image becomes an input. */
export function planImage(
  input: TensorInfo,
  about: TensorMetadata | undefined,
  image: Pixels,
  options: ImageOptions,
): Plan {
  const { dtype, quantization: own } = input;
  const axes = axesOf(input, options.layout);
  if (!axes || !IMAGE_TYPES.test(dtype) || own?.axis !== undefined || about?.content === "audio") {
    const kind = options.layout ? `${options.layout} image` : "image";
    throw new KernletError(
      axes ? "InvalidType" : "InvalidShape",
      `input ${quote(input.name)} is ${formatType(input)}, which is no ${kind} of 1 or 3 channels`,
    );
  }
  const { fit = "stretch", size = image } = options;
  const shape = input.shape.map((side, i) => (side > 0 ? side : ({ h: size.height, w: size.width }[axes[i]] ?? 1)));
  const [height, width, channels] = [..."hwc"].map((axis) => (axes.includes(axis) ? shape[axes.indexOf(axis)] : 1));
  checkSize("size", width, height);

  const quantization = dtype.includes("int") ? (own ?? { scale: 1, zeroPoint: 0 }) : undefined;
  const levels = planLevels(input, quantization, channels, {
    asked: options.normalization,
    stated: about?.normalization,
  });
  const layout = axes.endsWith("chw") ? "nchw" : "nhwc";
  const region = regionOf(image, width, height, fit);
  return {
    shape,
    quantization,
    preparation: {
      width,
      height,
      channels,
      layout,
      fit,
      ...levels,
      image: { width: image.width, height: image.height },
      region,
    },
  };
}
