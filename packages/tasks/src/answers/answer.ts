// What models find. All places are in the pixels of the image that was given.
import type { Normalization } from "@kernlet/graph";
import type { OwnPixels, Size } from "../image/pixels.ts";
import type { Box, Point, Region } from "../image/region.ts";
import type { ScoredClass } from "../values.ts";

/** A classifier's best classes, the best first. */
export interface Classes {
  readonly kind: "classes";
  readonly classes: readonly ScoredClass[];
}

/** A joint, or a point of a face. */
export interface Keypoint extends Point {
  /** How far it lies behind the subject's middle, on the scale of `x`. */
  readonly z?: number;
  /** How likely it is to be seen, where the model says. */
  readonly score?: number;
  readonly name?: string;
}

/** The pairs of keypoints that a line joins. */
export type Skeleton = readonly (readonly [from: number, to: number])[];

/** Rows of cells that lie over a region of the image. */
export interface Grid extends Size {
  readonly region: Region;
}

/** How surely each cell belongs to something, from 0 to 1. */
export interface SoftMask extends Grid {
  readonly alpha: Float32Array;
}

/** A thing that a detector found. */
export interface Detection extends ScoredClass {
  /** Cut to the image's edges. */
  readonly box: Box;
  /** Its class's colour, as `#rrggbb`. */
  readonly color: string;
  readonly keypoints?: readonly Keypoint[];
  readonly mask?: SoftMask;
  /** From MediaPipe's detectors: what to show the landmark model, so that the subject is upright and whole. */
  readonly region?: Region;
}

/** What a detector found, the surest first. */
export interface Detections {
  readonly kind: "detections";
  readonly detections: readonly Detection[];
  readonly skeleton?: Skeleton;
}

/** A face, a hand or a person. */
export interface Subject {
  readonly score: number;
  /** `"face"`, `"left hand"`, `"right hand"` or `"person"`. */
  readonly label: string;
  readonly keypoints: readonly Keypoint[];
  /** Around the keypoints, and cut to the image's edges. */
  readonly box: Box;
  readonly mask?: SoftMask;
  /** From MediaPipe's landmark models: what to show them of the next frame. */
  readonly region?: Region;
}

/** The keypoints of some subjects. */
export interface Keypoints {
  readonly kind: "keypoints";
  readonly subjects: readonly Subject[];
  readonly skeleton: Skeleton;
}

/** A class that a segmenter found. */
export interface Segment {
  readonly index: number;
  readonly label?: string;
  /** Its part of the pixels that the model saw, from 0 to 1. */
  readonly share: number;
  /** As `#rrggbb`. The background has none. */
  readonly color?: string;
}

/** The classes that a segmenter found, the largest first, and where. */
export interface Segments {
  readonly kind: "segments";
  readonly segments: readonly Segment[];
  /** `data` has each cell's class. Where there are two, `alpha` has its probability of being the second. */
  readonly mask: Grid & { readonly data: Int32Array } & Partial<Pick<SoftMask, "alpha">>;
}

/** What an image-to-image model made of a region. */
export interface Picture {
  readonly kind: "image";
  readonly image: OwnPixels;
  /** How its values were taken to be scaled, which is mostly what the model wants of its input too. A depth has none. */
  readonly normalization?: Normalization;
  readonly region: Region;
}

/** What a model found. */
export type Answer = Classes | Detections | Keypoints | Segments | Picture;
