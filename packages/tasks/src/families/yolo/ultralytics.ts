import type { Outline } from "../../answers/reading.ts";
import type { Size } from "../../image/pixels.ts";
import type { ImageOptions } from "../../image/plan.ts";
import { ZERO_TO_ONE } from "../family.ts";
import { parseLiteral } from "./literal.ts";

/** What Ultralytics writes into the files that it exports. YOLOv5's have only the names. */
export interface Ultralytics {
  readonly task?: string;
  readonly names: readonly string[];
  /** How many keypoints there are, and the numbers of each. */
  readonly keypoints?: readonly [count: number, each: number];
  readonly size?: Size;
}

const known = /* @__PURE__ */ new WeakMap<object, Ultralytics | undefined>();

function pairOf(given: unknown): [number, number] | undefined {
  const isPair = Array.isArray(given) && given.length === 2 && given.every((own) => Number.isInteger(own) && own > 0);
  return isPair ? [given[0], given[1]] : undefined;
}

/** In ONNX each field is a property. In `.tflite`, one property holds them all. */
function parse(properties: Readonly<Record<string, string>>): Ultralytics | undefined {
  const parsed = Object.entries(properties).map(([key, text]) => [key, parseLiteral(text)] as const);
  const candidates = [Object.fromEntries(parsed), ...parsed.map(([, value]) => Object(value))];
  const fields = candidates.find(({ names, stride }) => typeof names === "object" && names && stride !== undefined);
  if (!fields) return undefined;
  const [size, task] = [pairOf(fields.imgsz), typeof fields.task === "string" ? fields.task : undefined];
  const names = Object.values(fields.names).map(String);
  return { task, names, keypoints: pairOf(fields.kpt_shape), size: size && { height: size[0], width: size[1] } };
}

export function ultralyticsOf({ properties }: Outline): Ultralytics | undefined {
  if (properties && !known.has(properties)) known.set(properties, parse(properties));
  return properties && known.get(properties);
}

/** Whether a model's task may be boxes, perhaps with masks or keypoints. */
export function mayDetect(outline: Outline): boolean {
  return ["detect", "segment", "pose"].includes(ultralyticsOf(outline)?.task ?? "detect");
}

/** Letterboxed in grey, from 0 to 1, at the size that it was trained at. */
export function usualForYolo(outline: Outline): ImageOptions {
  const size = ultralyticsOf(outline)?.size ?? { width: 640, height: 640 };
  return { fit: "letterbox", bars: [114, 114, 114], assumed: ZERO_TO_ONE, size };
}
