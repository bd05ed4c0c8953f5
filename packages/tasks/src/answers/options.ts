import { invalid } from "../errors.ts";
import type { FamilyName } from "../families/family.ts";
import type { Answer } from "./answer.ts";

/** Something that a person who looks at an answer, or at the lack of one, should know. */
export interface Note {
  readonly code: "Assumed" | "Threshold" | "LabelsDoNotFit" | "Unrecognized";
  readonly message: string;
  /** The option that changes what it tells of, if one does. */
  readonly option?: "family" | "labels" | "threshold" | "normalization";
}

/** Which results to report, and under what names. */
export interface AnswerOptions {
  /** The most classes, detections or subjects. By default, 5 classes and all of the others. */
  readonly top?: number;
  /** The least score. By default the metadata's, or else none for a class and the family's usual one for the others. */
  readonly threshold?: number;
  /** Names for the classes, instead of the metadata's. */
  readonly labels?: readonly string[];
  /** Reads the outputs as those of this family. By default that is known by the metadata and the outputs' structure. */
  readonly family?: FamilyName;
  /** Told what was assumed, which threshold held, and why labels or outputs were of no use. */
  onNote?(note: Note): void;
  /** The answer for the frame before, whose masks or picture are written over, and whose subjects are followed. */
  readonly previous?: Answer;
}

export function checkAnswerOptions({ top = 0, threshold = 0, labels = [], onNote }: AnswerOptions): void {
  if (!(top >= 0)) throw invalid(`top must be a count of 0 or more, got ${top}`);
  if (Number.isNaN(Number(threshold))) throw invalid(`threshold must be a number, got ${threshold}`);
  if (labels !== null && !Array.isArray(labels)) throw invalid("labels must be a list of strings");
  if (onNote && typeof onNote !== "function") throw invalid("onNote must be a function");
}
