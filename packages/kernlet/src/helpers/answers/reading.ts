import type { TensorMetadata } from "@kernlet/graph";
import type { Tensor } from "@kernlet/tensor-types";
import type { ImageInput } from "../image/image-input.ts";

/** Which results to report, and under what names. */
export interface AnswerOptions {
  /** The most classes or detections. By default, 5 classes and every detection. */
  readonly top?: number;
  /** The least score of a class or a detection. By default the metadata's, or else none for a class and 0.5 for a detection. */
  readonly threshold?: number;
  /** Names for the classes, instead of the metadata's. */
  readonly labels?: readonly string[];
}

/** A numeric output, with what the metadata says of it. */
export interface Output {
  readonly tensor: Tensor;
  readonly about: TensorMetadata;
}

/** All that an answer is read from. */
export interface Reading extends AnswerOptions {
  readonly outputs: readonly Output[];
  readonly image?: ImageInput;
}

const GOLDEN_ANGLE = 137.508;

/** A bright colour for a class, as `#rrggbb`. Neighbouring classes get distant hues. */
export function classColor(index: number): string {
  const hue = (index * GOLDEN_ANGLE) / 60;
  const channel = (offset: number): string => {
    const sector = (offset + hue) % 6;
    return Math.round(255 - 200 * Math.max(0, Math.min(sector, 4 - sector, 1))).toString(16);
  };
  return `#${channel(5)}${channel(3)}${channel(1)}`;
}
