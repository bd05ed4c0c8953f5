// Between a browser's images and tensors.
import { KernletError } from "kernlet";
import { invalid, isObject, lacking } from "../errors.ts";
import type { ImageFormat, TensorFromImageDataOptions, TensorToImageDataOptions } from "./image-options.ts";
import type { Tensor } from "./public.ts";

type Pixels = Pick<ImageData, "width" | "height" | "data">;

const RGBA = "RGBA";

/** Where one of a tensor's channels lies in it and in a pixel, and how it is scaled. */
interface Channel {
  readonly start: number;
  readonly stride: number;
  readonly inPixel: number;
  readonly bias: number;
  readonly mean: number;
}

function channelsOf(format: ImageFormat, pixels: number, { norm, tensorLayout }: TensorToImageDataOptions): Channel[] {
  if (!["RGB", "RGBA", "BGR", "RBG"].includes(format)) throw invalid(`there is no image format "${format}"`);
  return [...format].map((letter, i) => {
    const inPixel = RGBA.indexOf(letter);
    const [bias = 0, mean = 255] = [norm?.bias, norm?.mean].map((all) => (isObject(all) ? all[inPixel] : all));
    const [start, stride] = tensorLayout === "NHWC" ? [i, format.length] : [i * pixels, 1];
    return { start, stride, inPixel, bias, mean };
  });
}

function newCanvas(width: number, height: number): CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D {
  const context =
    typeof document === "object"
      ? Object.assign(document.createElement("canvas"), { width, height }).getContext("2d")
      : typeof OffscreenCanvas === "function" && new OffscreenCanvas(width, height).getContext("2d");
  if (context) return context;
  throw lacking("images on a host without a canvas");
}

async function fetchImage(url: string): Promise<ImageBitmap> {
  if (typeof createImageBitmap !== "function") throw lacking("images on a host without a canvas");
  try {
    return await createImageBitmap(await (await fetch(url)).blob());
  } catch (cause) {
    throw new KernletError("LoadFailed", `cannot read the image: ${cause}`, { cause });
  }
}

function drawn(image: HTMLImageElement | ImageBitmap): Pixels {
  const context = newCanvas(image.width, image.height);
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, image.width, image.height);
}

/** The top left of an image, with zeros where it does not reach. */
function cropped(image: Pixels, width: number, height: number): Pixels {
  const data = new Uint8ClampedArray(4 * width * height);
  const rowLength = 4 * Math.min(width, image.width);
  for (let y = 0; y < Math.min(height, image.height); y++) {
    data.set(image.data.subarray(4 * y * image.width).subarray(0, rowLength), 4 * y * width);
  }
  return { width, height, data };
}

/** The data and the dimensions of an image's tensor. */
export async function elementsOf(
  source: ImageData | HTMLImageElement | ImageBitmap | string,
  options: TensorFromImageDataOptions,
): Promise<[Float32Array, number[]]> {
  if (options.dataType === "uint8") throw lacking('dataType "uint8" in Tensor.fromImage');
  const image = typeof source === "string" ? await fetchImage(source) : source;
  if (!isObject(image) || !(image.width >= 0))
    throw invalid("pass ImageData, an image element, an ImageBitmap or a URL");
  const isElement = "naturalWidth" in image;
  const { resizedWidth, resizedHeight, tensorFormat = isElement ? "RGBA" : "RGB" } = options;
  const whole = "data" in image ? image : drawn(image);
  const isCropped = resizedWidth && resizedHeight && (isElement || "data" in image);
  const { width, height, data } = isCropped ? cropped(whole, resizedWidth, resizedHeight) : whole;

  const [pixels, depth] = [width * height, tensorFormat.length];
  const elements = new Float32Array(pixels * depth);
  for (const { start, stride, inPixel, bias, mean } of channelsOf(tensorFormat, pixels, options)) {
    for (let i = 0; i < pixels; i++) elements[start + i * stride] = (data[4 * i + inPixel] + bias) / mean;
  }
  return [elements, options.tensorLayout === "NHWC" ? [1, height, width, depth] : [1, depth, height, width]];
}

export function imageOf({ dims, data }: Tensor, options: TensorToImageDataOptions): ImageData {
  const { format = "RGB", tensorLayout } = options;
  const [depth, height, width] = (tensorLayout === "NHWC" ? [3, 1, 2] : [1, 2, 3]).map((axis) => dims[axis]);
  if (dims.length !== 4 || depth < format.length || (tensorLayout === "NHWC" && depth > format.length)) {
    throw new KernletError("InvalidShape", `a tensor of dims [${dims.join(", ")}] is no ${format} image`);
  }
  const image = newCanvas(1, 1).createImageData(width, height);
  const levels = image.data.fill(255);
  for (const { start, stride, inPixel, bias, mean } of channelsOf(format, width * height, options)) {
    for (let i = 0; i < width * height; i++) levels[4 * i + inPixel] = (Number(data[start + i * stride]) - bias) * mean;
  }
  return image;
}

export function dataUrlOf(image: ImageData): string {
  const context = newCanvas(image.width, image.height);
  if (!("toDataURL" in context.canvas)) throw lacking("toDataURL outside a page");
  context.putImageData(image, 0, 0);
  return context.canvas.toDataURL();
}
