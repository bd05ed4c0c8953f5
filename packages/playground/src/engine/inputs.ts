import { zeros } from "@kernlet/tensor-types";
import {
  type DescribedModel,
  type ImageOptions,
  imageInput,
  imageOptionsFor,
  KernletError,
  type Preparation,
  type Tensor,
} from "kernlet/static";
import type { Settings } from "./reports.ts";

/** The photo's longer side for a model that takes any size, unless its family has a usual one. */
const DYNAMIC_SIDE = 512;

/** The input that takes the photo. */
export interface PhotoInput {
  readonly position: number;
  readonly channels: number;
}

/** Zeros, which are safe even as indices. A dynamic dimension is 1. */
export function madeUpInputs({ inputs }: DescribedModel): Tensor[] {
  return inputs.map(({ dtype, shape }) => zeros(dtype, shape.map(Math.abs)));
}

/** One long, narrow channel is more likely sound or its spectrogram than a picture. */
function isSignal({ width, height, channels }: Preparation): boolean {
  return channels === 1 && Math.max(width / height, height / width) > 4;
}

/** Finds the first input for which Kernlet can prepare an image. */
export function findPhotoInput(model: DescribedModel): PhotoInput | undefined {
  const trial = { size: { width: DYNAMIC_SIDE, height: DYNAMIC_SIDE }, normalization: { mean: [0], std: [1] } };
  for (const position of model.inputs.keys()) {
    try {
      const { preparation } = imageInput(model, new ImageData(1, 1), { ...trial, input: position });
      const isImage = model.metadata?.inputs[position]?.content === "image" || !isSignal(preparation);
      if (isImage) return { position, channels: preparation.channels };
    } catch (error) {
      if (!(error instanceof KernletError && ["InvalidShape", "InvalidType"].includes(error.code))) throw error;
    }
  }
  return undefined;
}

/** What is usual for the model's family, with the visitor's choices over it. */
export function imageOptionsOf(model: DescribedModel, image: ImageBitmap, settings: Settings): ImageOptions {
  const scale = Math.min(1, DYNAMIC_SIDE / Math.max(image.width, image.height));
  const usual = imageOptionsFor(model, settings);
  return {
    ...usual,
    size: usual.size ?? { width: Math.ceil(image.width * scale), height: Math.ceil(image.height * scale) },
    fit: settings.fit ?? usual.fit,
    normalization: settings.normalization ?? usual.normalization,
  };
}
