// The names of the keypoints that models give, and the lines between them.
import type { Skeleton } from "../answers/answer.ts";

/** The names in a text, in which `*` stands for the left one and then the right one. */
function named(text: string): string[] {
  return text
    .split(/,\s+/)
    .flatMap((name) => (name.includes("*") ? ["left", "right"].map((side) => name.replace("*", side)) : name));
}

/** The lines along some paths, each a text of keypoints' numbers. */
function along(...paths: string[]): Skeleton {
  return paths.flatMap((path) => {
    const points = path.split(" ").map(Number);
    return points.slice(1).map((to, i) => [points[i], to] as const);
  });
}

export const COCO_POINTS: readonly string[] = /* @__PURE__ */ named(
  "nose, * eye, * ear, * shoulder, * elbow, * wrist, * hip, * knee, * ankle",
);

export const POSE_POINTS: readonly string[] = /* @__PURE__ */ named(
  `nose, left eye inner, left eye, left eye outer, right eye inner, right eye, right eye outer, * ear, * mouth,
  * shoulder, * elbow, * wrist, * pinky, * index, * thumb, * hip, * knee, * ankle, * heel, * foot index`,
);

export const HAND_POINTS: readonly string[] = /* @__PURE__ */ named(
  `wrist, thumb cmc, thumb mcp, thumb ip, thumb tip, index mcp, index pip, index dip, index tip,
  middle mcp, middle pip, middle dip, middle tip, ring mcp, ring pip, ring dip, ring tip,
  pinky mcp, pinky pip, pinky dip, pinky tip`,
);

export const SKELETONS: Readonly<Record<"coco" | "face-landmarks" | "hand-landmarks" | "pose-landmarks", Skeleton>> = {
  coco: /* @__PURE__ */ along("3 1 0 2 4", "9 7 5 6 8 10", "15 13 11 12 14 16", "5 11", "6 12"),
  "hand-landmarks": /* @__PURE__ */ along(
    "4 3 2 1 0 5 9 13 17 0",
    "5 6 7 8",
    "9 10 11 12",
    "13 14 15 16",
    "17 18 19 20",
  ),
  "pose-landmarks": /* @__PURE__ */ along(
    "7 3 2 1 0 4 5 6 8",
    "9 10",
    "21 15 17 19 15 13 11 12 14 16 18 20 16 22",
    "27 29 31 27 25 23 24 26 28 30 32 28",
    "11 23",
    "12 24",
  ),
  // The outline, the eyes, the brows, and the outer and inner edges of the lips.
  "face-landmarks": /* @__PURE__ */ along(
    "10 338 297 332 284 251 389 356 454 323 361 288 397 365 379 378 400 377 152 148 176 149 150 136 172 58 132 93 234 127 162 21 54 103 67 109 10",
    "33 7 163 144 145 153 154 155 133 173 157 158 159 160 161 246 33",
    "263 249 390 373 374 380 381 382 362 398 384 385 386 387 388 466 263",
    "70 63 105 66 107",
    "300 293 334 296 336",
    "61 146 91 181 84 17 314 405 321 375 291 409 270 269 267 0 37 39 40 185 61",
    "78 95 88 178 87 14 317 402 318 324 308 415 310 311 312 13 82 81 80 191 78",
  ),
};
