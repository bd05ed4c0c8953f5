import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { quote } from "@kernlet/tensor-types";
import { type Answer, overlayOf, type Pixels, paintAnswer } from "kernlet";
import { EXIT, stage } from "../failure.ts";

/** The names that `--out` takes as a picture's, and not as a folder's. */
export const PICTURE_NAME = /\.(png|jpe?g|webp)$/i;

/** Writes an image with an answer drawn on it, or the model's own picture, in the format that the path's extension names. */
export function savePicture(path: string, pixels: Pixels, answer: Answer): Promise<void> {
  return stage(EXIT.cannotWrite, `cannot write to ${quote(path)}`, async () => {
    const { default: sharp } = await import("sharp");
    const { width, height, data } = paintAnswer(pixels, answer);
    await mkdir(dirname(path), { recursive: true });
    await sharp(data, { raw: { width, height, channels: 4 } })
      .flatten({ background: "white" })
      .composite([{ input: Buffer.from(overlayOf({ width, height }, answer)) }])
      .toFile(path);
  });
}
