import { invalid } from "../errors.ts";

/** The size of an image, in pixels. */
export interface Size {
  readonly width: number;
  readonly height: number;
}

/** An image as rows of red, green, blue and alpha bytes, such as an `ImageData`. */
export interface Pixels extends Size {
  readonly data: Uint8ClampedArray | Uint8Array;
}

/** Pixels that `ImageData` takes as they are. */
export type OwnPixels = Pixels & { readonly data: Uint8ClampedArray<ArrayBuffer> };

const MOST_PIXELS = 2 ** 28;

export function checkSize(what: string, { width, height }: Size): void {
  if ([width, height].every((side) => Number.isInteger(side) && side > 0) && width * height <= MOST_PIXELS) return;
  throw invalid(`${what} must have from 1 to ${MOST_PIXELS} pixels, got ${width} by ${height}`);
}

/** Refuses anything but whole RGBA pixels. */
export function checkPixels(pixels: Pixels): void {
  if (!ArrayBuffer.isView(pixels?.data) || pixels.data.BYTES_PER_ELEMENT !== 1) {
    throw invalid(
      "an image must be { width, height, data } with RGBA bytes, such as an ImageData, or a video, canvas, bitmap or frame",
    );
  }
  const { width, height, data } = pixels;
  checkSize("an image", pixels);
  if (data.length !== 4 * width * height) {
    throw invalid(`an image of ${width} by ${height} needs ${4 * width * height} RGBA bytes, got ${data.length}`);
  }
}
