import type { TensorMetadata } from "@kernlet/graph";
import type { Shape, Tensor } from "@kernlet/tensor-types";
import type { Size } from "../image/pixels.ts";
import type { Preparation } from "../image/plan.ts";
import type { AnswerOptions, Note } from "./options.ts";

/** What shows which family a model is of, before it has run. A dynamic side or dimension is -1. */
export interface Outline {
  /** Absent if it takes no image. */
  readonly input?: Size & Pick<Preparation, "channels" | "layout"> & { readonly name: string };
  readonly shapes: readonly Shape[];
  readonly properties?: Readonly<Record<string, string>>;
}

/** A numeric output, with what the metadata says of it. */
export interface Output {
  readonly tensor: Tensor;
  readonly about: TensorMetadata;
  /** The real numbers that it stands for. An answer must not keep them. */
  values(): Float32Array;
}

/** All that an answer is read from. */
export interface Reading extends Omit<AnswerOptions, "onNote">, Outline {
  readonly outputs: readonly Output[];
  readonly preparation?: Preparation;
  note(code: Note["code"], message: string, option?: Note["option"]): void;
}

/** The same for a model that ran on an image. */
export type ImageReading = Reading & Required<Pick<Reading, "preparation" | "input">>;

/** The least score that counts, of which the caller is told. */
export function thresholdOf({ threshold, note }: Reading, usual: number): number {
  const least = threshold ?? usual;
  note("Threshold", `scores below ${Number(least.toPrecision(3))} are left out`);
  return least;
}

/** The caller's labels, or else the model's own. If they are too few or too many, the caller is told. */
export function labelsFor(
  { labels, note }: Reading,
  count: number,
  own?: readonly string[],
): readonly string[] | undefined {
  const chosen = labels ?? own;
  if (chosen && chosen.length !== count) {
    note(
      "LabelsDoNotFit",
      `there are ${chosen.length} labels, and the model tells ${count} ${count === 1 ? "class" : "classes"} apart`,
    );
  }
  return chosen;
}
