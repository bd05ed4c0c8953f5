import sharp from "sharp";
import { type Face, INPUT_SIZE, type Point } from "./blazeface.ts";

/** An upright photo, and the model's view of it. */
export interface Photo {
  readonly file: string | Uint8Array;
  readonly width: number;
  readonly height: number;
  /** The photo centred in a black square, as RGB from -1 to 1. */
  readonly input: Float32Array;
  /** Maps a point of `input` to the photo. */
  toPhoto(point: Point): Point;
}

/** Reads an image from a path, or from a file's bytes. */
export async function readPhoto(file: string | Uint8Array): Promise<Photo> {
  const { width, height } = (await sharp(file).metadata()).autoOrient;
  const pixels = await sharp(file)
    .autoOrient()
    .flatten()
    .resize(INPUT_SIZE, INPUT_SIZE, { fit: "contain" })
    .toColourspace("srgb")
    .raw()
    .toBuffer();
  const scale = Math.max(width, height) / INPUT_SIZE;
  return {
    file,
    width,
    height,
    input: Float32Array.from(pixels, (byte) => byte / 127.5 - 1),
    toPhoto: ({ x, y }) => ({
      x: (x - INPUT_SIZE / 2) * scale + width / 2,
      y: (y - INPUT_SIZE / 2) * scale + height / 2,
    }),
  };
}

/** The photo with each face's box and landmarks drawn on it, as a PNG file. */
export function drawFaces({ file, width, height }: Photo, faces: readonly Face[]): Promise<Uint8Array> {
  const pen = Math.max(width, height) / 200;
  const shapes = faces.flatMap((face) => [
    `<rect x="${face.x}" y="${face.y}" width="${face.width}" height="${face.height}" rx="${2 * pen}" fill="none"/>`,
    ...face.landmarks.map(
      ({ x, y }) => `<circle cx="${x}" cy="${y}" r="${pen}" fill="white" stroke-width="${pen / 2}"/>`,
    ),
  ]);
  const overlay = `<svg width="${width}" height="${height}" stroke="#00e676" stroke-width="${pen}">${shapes.join("")}</svg>`;
  return sharp(file)
    .autoOrient()
    .composite([{ input: Buffer.from(overlay) }])
    .png()
    .toBuffer();
}
