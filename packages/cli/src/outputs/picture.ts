import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { quote } from "@kernlet/tensor-types";
import { type Answer, type Pixels, paintSegments } from "kernlet";
import { EXIT, stage } from "../failure.ts";
import { labelOf } from "./answers.ts";

/** The names that `--out` takes as a picture's, and not as a folder's. */
export const PICTURE_NAME = /\.(png|jpe?g|webp)$/i;

/** The width and the height of a character of the monospaced font, with its leading, in font sizes. */
const GLYPH = { width: 0.62, height: 1.3 };
const LEAST_SHARE_IN_LEGEND = 0.001;

/** Text as XML, in which it cannot be markup. */
function xml(text: string): string {
  return text
    .replace(/[\p{Control}\p{Noncharacter_Code_Point}]/gu, " ")
    .replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** The boxes and captions of an answer, as SVG. */
function overlayOf({ width, height }: Pixels, answer: Answer): string {
  const font = Math.max(11, Math.max(width, height) / 45);
  const [pen, line] = [font / 5, font * GLYPH.height];
  const caption = (text: string, color: string, left: number, top: number): string => {
    const length = (text.length + 1) * font * GLYPH.width;
    const [x, y] = [Math.max(Math.min(left, width - length), 0), Math.max(top, 0)];
    const plate = `<rect x="${x}" y="${y}" width="${length}" height="${line}" fill="${color}"/>`;
    return `${plate}<text x="${x + (font * GLYPH.width) / 2}" y="${y + font}">${xml(text)}</text>`;
  };
  let shapes: string[];
  if (answer.kind === "classes") {
    shapes = answer.classes.map((found, i) =>
      caption(`${found.score.toFixed(2)} ${labelOf(found)}`, "white", 0, i * line),
    );
  } else if (answer.kind === "segments") {
    const shown = answer.segments.filter(({ color, share }) => color && share >= LEAST_SHARE_IN_LEGEND);
    shapes = shown.map((found, i) => caption(labelOf(found), String(found.color), 0, i * line));
  } else {
    // The surest comes last, and so lies on top.
    shapes = answer.detections
      .toReversed()
      .flatMap(({ box, color, ...found }) => [
        `<rect x="${box.x}" y="${box.y}" width="${box.width}" height="${box.height}" fill="none" stroke="${color}" stroke-width="${pen}"/>`,
        caption(`${labelOf(found)} ${found.score.toFixed(2)}`, color, box.x - pen / 2, box.y - line),
      ]);
  }
  return `<svg width="${width}" height="${height}" font-family="monospace" font-size="${font}">${shapes.join("")}</svg>`;
}

/** Writes an image with an answer drawn on it, in the format that the path's extension names. */
export function savePicture(path: string, pixels: Pixels, answer: Answer): Promise<void> {
  return stage(EXIT.cannotWrite, `cannot write to ${quote(path)}`, async () => {
    const { default: sharp } = await import("sharp");
    const { width, height, data } = answer.kind === "segments" ? paintSegments(pixels, answer) : pixels;
    await mkdir(dirname(path), { recursive: true });
    await sharp(data, { raw: { width, height, channels: 4 } })
      .flatten({ background: "white" })
      .composite([{ input: Buffer.from(overlayOf(pixels, answer)) }])
      .toFile(path);
  });
}
