import type { Answer, Keypoint, Skeleton } from "../answers/answer.ts";
import { classColor } from "../answers/colors.ts";
import type { Size } from "../image/pixels.ts";
import type { Box } from "../image/region.ts";
import type { ScoredClass } from "../values.ts";

/** The width and the height of a character of the monospaced font, with its leading, in font sizes. */
const GLYPH = { width: 0.62, height: 1.3 };
const LONGEST_LABEL = 100;
const LEAST_SHARE_IN_LEGEND = 0.001;
/** A keypoint that is less likely than this to be seen is not drawn. */
const LEAST_SEEN = 0.3;
/** More keypoints than this get small dots. */
const MANY_POINTS = 100;

/** A class's label, cut to a length that can be shown, or else its number. */
export function labelOf({ index, label }: Pick<ScoredClass, "index" | "label">): string {
  return label?.slice(0, LONGEST_LABEL) || `class ${index}`;
}

/** Text as XML, in which it cannot be markup. */
function xml(text: string): string {
  return text
    .replace(/[\p{Control}\p{Noncharacter_Code_Point}\p{Surrogate}]/gu, " ")
    .replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function tag(name: string, attributes: Readonly<Record<string, number | string>>, content = ""): string {
  const spelled = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === "number" ? +value.toFixed(1) : xml(value)}"`,
  );
  return `<${name}${spelled.join("")}>${content}</${name}>`;
}

/** Green carries most of a colour's brightness. */
function inkOn(color: string): string {
  return Number.parseInt(color.slice(3, 5), 16) < 0x70 ? "white" : "black";
}

/** Draws on an image of some size, with strokes and letters to suit. */
class Pen {
  readonly font: number;
  readonly line: number;
  private readonly stroke: number;
  private readonly image: Size;

  constructor(image: Size) {
    this.image = image;
    this.font = Math.max(11, Math.max(image.width, image.height) / 45);
    this.line = this.font * GLYPH.height;
    this.stroke = this.font / 5;
  }

  /** It is moved, and if need be shortened, to lie within the image. */
  caption(label: string, score: number | undefined, color: string, left: number, top: number): string {
    const { font, line, image } = this;
    const tail = score === undefined ? "" : ` ${score.toFixed(2)}`;
    const room = Math.max(Math.floor(image.width / (font * GLYPH.width)) - 1 - tail.length, 1);
    const text = (label.length > room ? `${label.slice(0, room - 1)}…` : label) + tail;
    const width = (text.length + 1) * font * GLYPH.width;
    const [x, y] = [Math.min(left, image.width - width), Math.min(top, image.height - line)].map((at) =>
      Math.max(at, 0),
    );
    const plate = tag("rect", { x, y, width, height: line, fill: color });
    return plate + tag("text", { x: x + (font * GLYPH.width) / 2, y: y + font, fill: inkOn(color) }, xml(text));
  }

  frame({ x, y, width, height }: Box, color: string): string {
    return tag("rect", { x, y, width, height, fill: "none", stroke: color, "stroke-width": this.stroke });
  }

  points(keypoints: readonly Keypoint[], skeleton: Skeleton, color: string): string {
    const places = keypoints.map(({ x, y, score = 1 }) =>
      score >= LEAST_SEEN ? `${x.toFixed(1)} ${y.toFixed(1)}` : "",
    );
    const lines = skeleton.map(([from, to]) => (places[from] && places[to] ? `M${places[from]}L${places[to]}` : ""));
    const dots = places.map((place) => place && `M${place}h0.01`);
    const stroke = this.stroke * (keypoints.length > MANY_POINTS ? 0.4 : 1);
    const path = (parts: string[], own: string, width: number): string =>
      tag("path", { d: parts.join(""), fill: "none", stroke: own, "stroke-width": width, "stroke-linecap": "round" });
    return path(lines, color, stroke) + path(dots, "white", stroke * (keypoints.length > MANY_POINTS ? 1.2 : 2));
  }
}

function shapesOf(pen: Pen, answer: Answer): string[] {
  switch (answer.kind) {
    case "classes":
      return answer.classes.map((found, i) => pen.caption(labelOf(found), found.score, "#ffffff", 0, i * pen.line));
    case "segments":
      return answer.segments
        .filter(({ color, share }) => color && share >= LEAST_SHARE_IN_LEGEND)
        .map((found, i) => pen.caption(labelOf(found), undefined, String(found.color), 0, i * pen.line));
    case "detections":
      // The surest comes last, and so lies on top.
      return answer.detections
        .toReversed()
        .flatMap(({ box, color, keypoints, ...found }) => [
          pen.frame(box, color),
          keypoints ? pen.points(keypoints, answer.skeleton ?? [], color) : "",
          pen.caption(labelOf(found), found.score, color, box.x, box.y - pen.line),
        ]);
    case "keypoints":
      return answer.subjects.flatMap(({ keypoints, label, score, box }, i) => [
        pen.points(keypoints, answer.skeleton, classColor(i + 1)),
        pen.caption(label, score, classColor(i + 1), box.x, box.y - 1.3 * pen.line),
      ]);
    case "image":
      return [];
  }
}

/** An answer's boxes, keypoints and captions, as an SVG of the image's size to lay over it. Labels in it stay text. */
export function overlayOf({ width, height }: Size, answer: Answer): string {
  const pen = new Pen({ width, height });
  const frame = { xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${height}` };
  return tag("svg", { ...frame, "font-family": "monospace", "font-size": pen.font }, shapesOf(pen, answer).join(""));
}
