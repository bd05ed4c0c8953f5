// MediaPipe's landmark models want their subject upright, in a square with a margin.
import { boxAround, fractionsIn, type Point, pointIn, type Region, regionAround } from "../../image/region.ts";

/** The turn of a subject in which the line from one point to another would run to the right, or with `isUp` upwards. */
export function rotationOf(from: Point, to: Point, isUp = false): number {
  const [right, down] = [to.x - from.x, to.y - from.y];
  return isUp ? Math.atan2(right, -down) : Math.atan2(down, right);
}

/** A square with `scale` times a region's longer side. @param raise How far it moves up, in the region's heights. */
export function squareAround(region: Region, scale: number, raise = 0): Region {
  const side = scale * Math.max(region.width, region.height);
  return regionAround(pointIn(region, 0.5, 0.5 - raise), side, side, region.rotation);
}

/** The least region of some rotation that holds some points. */
export function regionOver(points: readonly Point[], rotation: number): Region {
  const axes = regionAround(points[0], 1, 1, rotation);
  const { x, y, width, height } = boxAround(points.map((point) => fractionsIn(axes, point)));
  return regionAround(pointIn(axes, x + width / 2, y + height / 2), width, height, rotation);
}

/** The square for a body, from the middle of its hips and a point on the circle around it. */
export function bodyRegion(hips: Point, rim: Point): Region {
  const side = 2.5 * Math.hypot(rim.x - hips.x, rim.y - hips.y);
  return regionAround(hips, side, side, rotationOf(hips, rim, true));
}
