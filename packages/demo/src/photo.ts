import { type Answer, overlayOf, type Pixels } from "kernlet";
import sharp from "sharp";

/** Reads an image from a path or from a file's bytes, upright and as RGBA. */
export async function readPhoto(file: string | Uint8Array): Promise<Pixels> {
  const rgba = sharp(file).autoOrient().toColourspace("srgb").ensureAlpha();
  const { data, info } = await rgba.raw().toBuffer({ resolveWithObject: true });
  return { width: info.width, height: info.height, data };
}

/** A photo with an answer drawn on it, as a PNG file. */
export function draw(photo: Pixels, answer: Answer): Promise<Uint8Array> {
  return sharp(photo.data, { raw: { width: photo.width, height: photo.height, channels: 4 } })
    .composite([{ input: Buffer.from(overlayOf(photo, answer)) }])
    .png()
    .toBuffer();
}
