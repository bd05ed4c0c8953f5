import { compileKernel } from "@kernlet/kerngen";
import type { TensorInfo } from "@kernlet/runtime";
import { KernletError, type NumericType, type Tensor, zeros } from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { filterTaps, imageKernel } from "./kernel.ts";
import { checkPixels, type ImageOptions, type Pixels, type Preparation, planImage } from "./plan.ts";

/** A tensor for a model to run on, with the record of how it was made from an image. */
export type ImageInput = Tensor & { readonly preparation: Preparation };

/** The kernel that each input used last. It goes with its model, and so does its copy of the last image. */
const kernels = /* @__PURE__ */ new WeakMap<TensorInfo, { key: string; run: ReturnType<typeof compileKernel> }>();

/**
 * Turns RGBA pixels into a model's input: resized, normalised as its metadata asks, laid out and quantized.
 * @throws `InvalidShape` or `InvalidType` if the input is no image, and `InvalidArgument` for bad pixels or options.
 */
export function imageInput(model: DescribedModel, pixels: Pixels, options: ImageOptions = {}): ImageInput {
  const { input: position = 0, background = [255, 255, 255] } = options;
  const input = model.inputs[position];
  if (!input) throw new KernletError("UnknownInput", `there is no input at position ${position}`);
  if (!Array.isArray(background) || background.length !== 3 || !background.every(Number.isFinite)) {
    throw new KernletError("InvalidArgument", `background must be [red, green, blue], got ${background}`);
  }
  checkPixels(pixels);
  const plan = planImage(input, model.metadata?.inputs[position], pixels, options);
  const { shape, preparation } = plan;
  const { width, height, layout, region, normalization } = preparation;
  const dtype = input.dtype as NumericType;

  const key = `${shape} ${layout}`;
  let kernel = kernels.get(input);
  if (kernel?.key !== key) {
    kernel = { key, run: compileKernel(imageKernel(dtype, plan)) };
    kernels.set(input, kernel);
  }
  const colors = [background, normalization.mean, normalization.std].flatMap((list) =>
    [0, 1, 2, 0].map((c) => list[c % list.length]),
  );
  const result = zeros(dtype, shape, input.quantization);
  kernel.run(
    pixels.data as Uint8Array,
    Int32Array.of(pixels.width),
    Float32Array.from(colors),
    ...filterTaps(pixels.width, region.x, region.width, width),
    ...filterTaps(pixels.height, region.y, region.height, height),
    result.data,
  );
  return { ...result, preparation };
}

/** Maps a point of a model's input, in fractions of its width and height, to the pixels of the image that it was made from. */
export function toImagePoint({ preparation: { region } }: ImageInput, x: number, y: number): { x: number; y: number } {
  return { x: region.x + x * region.width, y: region.y + y * region.height };
}
