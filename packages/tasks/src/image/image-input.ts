import { compileKernel } from "@kernlet/kerngen";
import type { TensorInfo } from "@kernlet/runtime";
import { sameShape, type Tensor, type TypedArray, zeros } from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { imageKernel, kernelKeyOf, settingsOf } from "./kernel.ts";
import type { OwnPixels, Pixels, Size } from "./pixels.ts";
import { type ImageOptions, type Plan, type Preparation, planImage } from "./plan.ts";
import { type Point, pointIn, type Region } from "./region.ts";
import { type ImageSource, pixelsOf } from "./sources.ts";
import { suitsUpright, uprightArguments, uprightKernel } from "./upright.ts";

/** A tensor for a model to run on, with the record of how it was made from an image. */
export type ImageInput = Tensor & { readonly preparation: Preparation };

type Run = ReturnType<typeof compileKernel>;

/** The kernels that each input used last. They go with its model, and so do their copies of the last image. */
const kernels = /* @__PURE__ */ new WeakMap<TensorInfo, { readonly key: string; upright?: Run; turned?: Run }>();

function kernelFor(plan: Plan, kind: "upright" | "turned"): Run {
  const [key, last] = [kernelKeyOf(plan), kernels.get(plan.input)];
  const own: NonNullable<typeof last> = last?.key === key ? last : { key };
  kernels.set(plan.input, own);
  own[kind] ??= compileKernel((kind === "upright" ? uprightKernel : imageKernel)(plan));
  return own[kind];
}

/** Carries out a plan. @param spare An earlier result for the same input, to write over if it has the shape. */
export function sample(plan: Plan, pixels: Pixels, spare?: Tensor): Tensor {
  const { input, shape } = plan;
  const result = spare && sameShape(spare.shape, shape) ? spare : zeros(input.dtype, shape, input.quantization);
  const shared = [pixels.data as Uint8Array, settingsOf(plan, pixels.width), result.data as TypedArray];
  if (suitsUpright(plan)) kernelFor(plan, "upright")(...shared, ...uprightArguments(plan));
  else kernelFor(plan, "turned")(...shared);
  return result;
}

/**
 * Turns an image into a model's input: resized, normalised as its metadata asks, laid out and quantized.
 * @throws `InvalidShape` or `InvalidType` if the input is no image, and `InvalidArgument` for bad pixels or options.
 */
export function imageInput(model: DescribedModel, image: ImageSource, options: ImageOptions = {}): ImageInput {
  const pixels = pixelsOf(image);
  const plan = planImage(model, pixels, options);
  return { ...sample(plan, pixels), preparation: plan.preparation };
}

/** Maps a point of a model's input, in fractions of its width and height, to the pixels of the image that it was made from. */
export function toImagePoint({ preparation }: Pick<ImageInput, "preparation">, x: number, y: number): Point {
  return pointIn(preparation.region, x, y);
}

/** A model that takes any image as it is. */
const ANY_IMAGE: DescribedModel = { inputs: [{ name: "cut", dtype: "uint8", shape: [1, -1, -1, 3] }], outputs: [] };

/** Cuts a region out of an image, upright and opaque. `toImagePoint` maps the result's points back. */
export function cutImage(image: ImageSource, region: Region, size?: Size): OwnPixels & Pick<ImageInput, "preparation"> {
  // A copy of the input lets the kernel and its memory go afterwards.
  const { data: rgb, preparation } = imageInput(structuredClone(ANY_IMAGE), image, { region, size });
  const { width, height } = preparation;
  const data = new Uint8ClampedArray(4 * width * height).fill(255);
  for (let i = 0; i < rgb.length; i++) data[i + Math.floor(i / 3)] = rgb[i] as number;
  return { width, height, data, preparation };
}
