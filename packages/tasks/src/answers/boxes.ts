import type { Preparation } from "../image/plan.ts";
import { type Box, boxAround, pointIn } from "../image/region.ts";
import type { Detection } from "./answer.ts";
import { classColor } from "./colors.ts";

/** A box that a detector proposes, in fractions of its input. `at` is its place among the model's. */
export interface Candidate extends Box {
  readonly at: number;
  readonly index: number;
  readonly score: number;
}

/** Comparing more than this many, the best ones, would take seconds. */
const MOST_CANDIDATES = 4096;

/** The area that two boxes share, as a part of what they cover together. */
export function overlapOf(a: Box, b: Box): number {
  const width = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const height = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return width > 0 && height > 0 ? (width * height) / (a.width * a.height + b.width * b.height - width * height) : 0;
}

/** Groups each box with the best one of its class that it overlaps by more than `most`. The best come first. */
export function clustered(candidates: readonly Candidate[], most: number): Candidate[][] {
  const clusters: Candidate[][] = [];
  for (const own of candidates.toSorted((a, b) => b.score - a.score).slice(0, MOST_CANDIDATES)) {
    const home = clusters.find(([best]) => best.index === own.index && overlapOf(best, own) > most);
    if (home) home.push(own);
    else clusters.push([own]);
  }
  return clusters;
}

/** A candidate in the image's pixels. */
export function detectionOf(
  { index, score, x, y, width, height }: Omit<Candidate, "at">,
  { region, image }: Preparation,
  labels?: readonly string[],
): Detection {
  const corners = [0, 1].flatMap((down) =>
    [0, 1].map((right) => pointIn(region, x + right * width, y + down * height)),
  );
  const box = width > 0 && height > 0 ? boxAround(corners, image) : { ...corners[0], width: 0, height: 0 };
  return { index, label: labels?.[index], score, box, color: classColor(index) };
}

/** Whether any of a detection lies in the image. */
export function isVisible({ box }: Detection): boolean {
  return box.width > 0 && box.height > 0;
}
