import type { Normalization, TensorMetadata } from "@kernlet/graph";
import type { TensorInfo } from "@kernlet/runtime";
import {
  formatType,
  KernletError,
  type NumericType,
  type PerTensorQuantization,
  quote,
  type Shape,
} from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { invalid } from "../errors.ts";
import { type Levels, planLevels } from "./levels.ts";
import { checkSize, type Size } from "./pixels.ts";
import { checkRegion, type Fit, fitted, type Region } from "./region.ts";

type Color = readonly [red: number, green: number, blue: number];
type Layout = "nhwc" | "nchw";

/** How an image becomes a model's input. */
export interface ImageOptions {
  /** The position of the input among the model's. 0 by default. */
  readonly input?: number;
  /** The part of the image to take, turned upright. All of it by default. */
  readonly region?: Region;
  /** For an image of other proportions: distort it (the default), add bars, or keep only its middle. */
  readonly fit?: Fit;
  /** Applied to values from 0 to 255, instead of the metadata's. */
  readonly normalization?: Normalization;
  /** The normalisation to assume where neither the options nor the metadata give one. */
  readonly assumed?: Normalization;
  /** `"rgb"` by default. A normalisation lists its channels in the same order. */
  readonly channelOrder?: "rgb" | "bgr";
  /** Needed only where the shape allows both, when the default is `"nhwc"`. */
  readonly layout?: Layout;
  /** The size for dynamic dimensions. That of the image, or of its region, by default. */
  readonly size?: Size;
  /** What shows through transparent pixels. White by default. */
  readonly background?: Color;
  /** What lies beyond the image's edges. Black by default. */
  readonly bars?: Color;
}

/** What was done to an image. */
export interface Preparation extends Levels, Size {
  /** 3 for red, green and blue, or 1 for grey. */
  readonly channels: number;
  /** Present if blue comes first. */
  readonly channelOrder?: "bgr";
  readonly layout: Layout;
  readonly fit: Fit;
  /** The size of the image that was given. */
  readonly image: Size;
  /** The part of the image that the input shows. With bars, it reaches beyond the image. */
  readonly region: Region;
}

/** A preparation, and the input that it makes. */
export interface Plan extends Required<Pick<ImageOptions, "background" | "bars">> {
  readonly preparation: Preparation;
  readonly input: TensorInfo & { readonly dtype: NumericType };
  readonly shape: Shape;
  /** Absent for floats. An integer type without one has steps of 1. */
  readonly quantization?: PerTensorQuantization;
}

/** The sides and channels of an input that takes an image. A dynamic side is -1. */
export interface Form extends Size {
  readonly channels: number;
  readonly layout: Layout;
  readonly axes: string;
}

/** The axes that an image input may have, the likeliest first: batch, height, width and channel. */
const AXES = { nhwc: ["nhwc", "hwc", "nhw", "hw"], nchw: ["nchw", "chw"] };
const IMAGE_TYPES = /^(float(16|32|64)|u?int(8|16)|int32)$/;

export function formOf({ shape }: TensorInfo, layout?: Layout): Form | undefined {
  const suits = (axis: string, size: number, rank: number): boolean => {
    if (axis === "n") return Math.abs(size) === 1;
    if (axis === "c") return size === 1 || size === 3;
    // Without four axes, a side of 1 is more likely a list of features with its batch.
    return size > 1 || (size === -1 ? rank > 2 : rank === 4);
  };
  const candidates = layout ? AXES[layout] : [...AXES.nhwc, ...AXES.nchw];
  // Hugging Face's exports leave all four dimensions open, and want planes.
  const own = shape.join() === "-1,-1,-1,-1" ? shape.with(layout === "nhwc" ? 3 : 1, 3) : shape;
  const axes = candidates?.find(
    (axes) => axes.length === own.length && own.every((size, i) => suits(axes[i], size, axes.length)),
  );
  if (!axes) return undefined;
  const [height, width, channels] = [..."hwc"].map((axis) => own[axes.indexOf(axis)] ?? 1);
  return { width, height, channels, axes, layout: axes.endsWith("chw") ? "nchw" : "nhwc" };
}

function checkForm(input: TensorInfo, about?: TensorMetadata, layout?: Layout): Form {
  const form = formOf(input, layout);
  const isImage = IMAGE_TYPES.test(input.dtype) && input.quantization?.axis === undefined && about?.content !== "audio";
  if (form && isImage) return form;
  throw new KernletError(
    form ? "InvalidType" : "InvalidShape",
    `input ${quote(input.name)} is ${formatType(input)}, which is no ${layout ? `${layout} ` : ""}image of 1 or 3 channels`,
  );
}

function checkColors(colors: Readonly<Record<string, Color>>, channelOrder: string): void {
  for (const [name, color] of Object.entries(colors)) {
    if (Array.isArray(color) && color.length === 3 && color.every(Number.isFinite)) continue;
    throw invalid(`${name} must be [red, green, blue], got ${color}`);
  }
  if (channelOrder !== "rgb" && channelOrder !== "bgr") {
    throw invalid(`channelOrder must be rgb or bgr, got ${quote(String(channelOrder))}`);
  }
}

/** Decides how an image becomes an input. */
export function planImage(model: DescribedModel, given: Size, options: ImageOptions): Plan {
  const { input: position = 0, fit = "stretch", channelOrder = "rgb" } = options;
  const { background = [255, 255, 255], bars = [0, 0, 0] } = options;
  const [input, about] = [model.inputs[position] as Plan["input"], model.metadata?.inputs[position]];
  if (!input) throw new KernletError("UnknownInput", `there is no input at position ${position}`);
  checkColors({ background, bars }, channelOrder);
  const image = { width: given.width, height: given.height };
  const { region: wanted = { x: 0, y: 0, ...image } } = options;
  checkRegion(wanted);
  const { axes, channels, layout, ...form } = checkForm(input, about, options.layout);
  const [width, height] = (["width", "height"] as const).map((side) =>
    form[side] > 0 ? form[side] : options.size ? options.size[side] : Math.ceil(wanted[side]),
  );
  checkSize("size", { width, height });

  const quantization = input.dtype.includes("int")
    ? ((input.quantization as PerTensorQuantization | undefined) ?? { scale: 1, zeroPoint: 0 })
    : undefined;
  const choices = { asked: options.normalization, stated: about?.normalization, usual: options.assumed };
  const levels = planLevels(input, quantization, channels, choices);
  const order = channelOrder === "bgr" && channels === 3 && { channelOrder };
  const region = fitted(wanted, { width, height }, fit);
  const preparation = { width, height, channels, ...order, layout, fit, ...levels, image, region };
  const shape = [...axes].map((axis) => ({ h: height, w: width, c: channels })[axis] ?? 1);
  return { input, shape, quantization, background, bars, preparation };
}
