import { zeros } from "@kernlet/tensor-types";
import {
  type ImageInput,
  imageInput,
  KernletError,
  type Model,
  type Preparation,
  type Tensor,
  type TensorInfo,
} from "kernlet";
import type { Settings } from "./reports.ts";

/** The photo's longer side for a model that takes any size. */
const DYNAMIC_SIDE = 512;

/** A photo's RGBA bytes. */
export function pixelsOf(photo: ImageBitmap): ImageData {
  const context = new OffscreenCanvas(photo.width, photo.height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.drawImage(photo, 0, 0);
  return context.getImageData(0, 0, photo.width, photo.height);
}

/** Zeros, which are safe even as indices. A dynamic dimension is 1. */
function madeUpInput({ dtype, shape }: TensorInfo): Tensor {
  return zeros(dtype, shape.map(Math.abs));
}

/** One long, narrow channel is more likely sound or its spectrogram than a picture. */
function isSignal({ width, height, channels }: Preparation): boolean {
  return channels === 1 && Math.max(width / height, height / width) > 4;
}

function photoInput(model: Model, input: number, pixels: ImageData, settings: Settings): ImageInput | undefined {
  const scale = Math.min(1, DYNAMIC_SIDE / Math.max(pixels.width, pixels.height));
  const size = { width: Math.ceil(pixels.width * scale), height: Math.ceil(pixels.height * scale) };
  try {
    const image = imageInput(model, pixels, { ...settings, input, size });
    return model.metadata?.inputs[input]?.content === "image" || !isSignal(image.preparation) ? image : undefined;
  } catch (error) {
    if (error instanceof KernletError && ["InvalidShape", "InvalidType"].includes(error.code)) return undefined;
    throw error;
  }
}

/** The photo for the first input that can take one, and made-up values for the others. */
export function makeInputs(
  model: Model,
  pixels: ImageData | undefined,
  settings: Settings,
): { inputs: Tensor[]; image?: ImageInput } {
  let image: ImageInput | undefined;
  const inputs = model.inputs.map((input, position) => {
    if (image || !pixels) return madeUpInput(input);
    image = photoInput(model, position, pixels, settings);
    return image ?? madeUpInput(input);
  });
  return { inputs, image };
}
