import { quote } from "@kernlet/tensor-types";
import { invalid } from "../errors.ts";
import type { Size } from "./pixels.ts";

/** A place in an image's pixels. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** A rectangle in an image's pixels. */
export interface Box extends Point, Size {}

/** A box that is then turned about its centre. It may reach beyond the image. */
export interface Region extends Box {
  /** Clockwise, in radians. */
  readonly rotation?: number;
}

/** What becomes of an image of other proportions than an input's. */
export type Fit = "stretch" | "letterbox" | "crop";

export function checkRegion(region: Region): void {
  const { x, y, width, height, rotation = 0 } = region ?? {};
  if ([x, y, width, height, rotation].every(Number.isFinite) && width > 0 && height > 0) return;
  throw invalid("a region must be { x, y, width, height, rotation? } in finite numbers, with sides above 0");
}

/** The image's point for one that is given in fractions of a region's width and height. */
export function pointIn(region: Region, x: number, y: number): Point {
  const { width, height, rotation } = region;
  if (!rotation) return { x: region.x + x * width, y: region.y + y * height };
  const [right, down, cos, sin] = [(x - 0.5) * width, (y - 0.5) * height, Math.cos(rotation), Math.sin(rotation)];
  return { x: region.x + width / 2 + right * cos - down * sin, y: region.y + height / 2 + right * sin + down * cos };
}

/** The opposite of {@link pointIn}. */
export function fractionsIn(region: Region, { x, y }: Point): Point {
  const { width, height, rotation = 0 } = region;
  const [right, down] = [x - region.x - width / 2, y - region.y - height / 2];
  const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
  return { x: 0.5 + (right * cos + down * sin) / width, y: 0.5 + (down * cos - right * sin) / height };
}

export function regionAround(center: Point, width: number, height: number, rotation?: number): Region {
  const box = { x: center.x - width / 2, y: center.y - height / 2, width, height };
  return rotation ? { ...box, rotation } : box;
}

/** The part of a region between two corners, in fractions of it. */
export function partOf(region: Region, left: number, top: number, right: number, bottom: number): Region {
  const center = pointIn(region, (left + right) / 2, (top + bottom) / 2);
  return regionAround(center, (right - left) * region.width, (bottom - top) * region.height, region.rotation);
}

/** The upright box around some points, cut to an image's edges if one is given. */
export function boxAround(points: readonly Point[], image?: Size): Box {
  const spanOf = (axis: keyof Point, end: number | undefined): number[] =>
    [Math.min, Math.max]
      .map((pick) => pick(...points.map((point) => point[axis])))
      .map((at) => (end === undefined ? at : Math.min(Math.max(at, 0), end)));
  const [[x, right], [y, bottom]] = [spanOf("x", image?.width), spanOf("y", image?.height)];
  return { x, y, width: right - x, height: bottom - y };
}

/** The region that an input of some size shows of a wanted one. */
export function fitted(wanted: Region, { width, height }: Size, fit: Fit): Region {
  const center = pointIn(wanted, 0.5, 0.5);
  if (fit === "stretch") return regionAround(center, wanted.width, wanted.height, wanted.rotation);
  if (fit !== "letterbox" && fit !== "crop") {
    throw invalid(`fit must be stretch, letterbox or crop, got ${quote(String(fit))}`);
  }
  const step = (fit === "crop" ? Math.min : Math.max)(wanted.width / width, wanted.height / height);
  return regionAround(center, step * width, step * height, wanted.rotation);
}
