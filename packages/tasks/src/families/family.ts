import type { Normalization } from "@kernlet/graph";
import type { Answer } from "../answers/answer.ts";
import type { ImageReading, Outline, Reading } from "../answers/reading.ts";
import type { ImageOptions } from "../image/plan.ts";

/** The kinds of model whose outputs can be read. */
export type FamilyName =
  | "yolo"
  | "yolo-v5"
  | "yolo-end-to-end"
  | "yolo-classes"
  | "yolox"
  | "face-detector"
  | "palm-detector"
  | "pose-detector"
  | "ultraface"
  | "face-landmarks"
  | "hand-landmarks"
  | "pose-landmarks"
  | "movenet"
  | "teachable-machine"
  | "imagenet"
  | "ssd"
  | "classes"
  | "score"
  | "mask"
  | "image";

/** Models whose outputs mean the same. */
export interface Family {
  readonly name: FamilyName;
  /** What its outputs must be, for a message. */
  readonly wants: string;
  /** Whether a model is one. Without this, only the values that a run gives can tell. */
  includes?(outline: Required<Pick<Outline, "input">> & Outline): boolean;
  /** How its images are usually prepared. */
  usual?(outline: Outline): ImageOptions;
  /** Gives nothing if the outputs do not fit. A family that the caller has named needs less evidence. */
  read(reading: Reading): Answer | undefined;
}

export const ZERO_TO_ONE: Normalization = { mean: [0], std: [255] };
export const MINUS_ONE_TO_ONE: Normalization = { mean: [127.5], std: [127.5] };
export const PLAIN_BYTES: Normalization = { mean: [0], std: [1] };

/** Makes the `read` of a family whose answers lie in an image. */
export function inImage(read: (reading: ImageReading) => Answer | undefined): Family["read"] {
  return (reading) => (reading.preparation && reading.input ? read(reading as ImageReading) : undefined);
}
