// The names of the keypoints that models give, and the lines between them.
import type { Skeleton } from "../answers/answer.ts";

function sided(...parts: string[]): string[] {
  return parts.flatMap((part) => [`left ${part}`, `right ${part}`]);
}

/** The lines along some paths, each a text of keypoints' numbers. */
function along(...paths: string[]): Skeleton {
  return paths.flatMap((path) => {
    const points = path.split(" ").map(Number);
    return points.slice(1).map((to, i) => [points[i], to] as const);
  });
}

export const COCO_POINTS: readonly string[] = [
  "nose",
  ...sided("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"),
];

export const POSE_POINTS: readonly string[] = [
  "nose",
  ...["left", "right"].flatMap((side) => [`${side} eye inner`, `${side} eye`, `${side} eye outer`]),
  ...sided(
    "ear",
    "mouth",
    "shoulder",
    "elbow",
    "wrist",
    "pinky",
    "index",
    "thumb",
    "hip",
    "knee",
    "ankle",
    "heel",
    "foot index",
  ),
];

export const HAND_POINTS: readonly string[] = [
  "wrist",
  ...["cmc", "mcp", "ip", "tip"].map((joint) => `thumb ${joint}`),
  ...["index", "middle", "ring", "pinky"].flatMap((finger) =>
    ["mcp", "pip", "dip", "tip"].map((joint) => `${finger} ${joint}`),
  ),
];

export const SKELETONS: Readonly<Record<"coco" | "face-landmarks" | "hand-landmarks" | "pose-landmarks", Skeleton>> = {
  coco: along("3 1 0 2 4", "9 7 5 6 8 10", "15 13 11 12 14 16", "5 11", "6 12"),
  "hand-landmarks": along("4 3 2 1 0 5 9 13 17 0", "5 6 7 8", "9 10 11 12", "13 14 15 16", "17 18 19 20"),
  "pose-landmarks": along(
    "7 3 2 1 0 4 5 6 8",
    "9 10",
    "21 15 17 19 15 13 11 12 14 16 18 20 16 22",
    "27 29 31 27 25 23 24 26 28 30 32 28",
    "11 23",
    "12 24",
  ),
  // The outline, the eyes, the brows, and the outer and inner edges of the lips.
  "face-landmarks": along(
    "10 338 297 332 284 251 389 356 454 323 361 288 397 365 379 378 400 377 152 148 176 149 150 136 172 58 132 93 234 127 162 21 54 103 67 109 10",
    "33 7 163 144 145 153 154 155 133 173 157 158 159 160 161 246 33",
    "263 249 390 373 374 380 381 382 362 398 384 385 386 387 388 466 263",
    "70 63 105 66 107",
    "300 293 334 296 336",
    "61 146 91 181 84 17 314 405 321 375 291 409 270 269 267 0 37 39 40 185 61",
    "78 95 88 178 87 14 317 402 318 324 308 415 310 311 312 13 82 81 80 191 78",
  ),
};
