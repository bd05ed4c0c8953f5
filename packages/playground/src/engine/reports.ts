import type { Answer, Box, FamilyName, Metadata, Note, Preparation, RecognizeOptions, TensorInfo } from "kernlet";

/** Where a page can run a model. */
export type Device = "wasm" | "webgpu";

/** What a visitor can change without loading the model again. */
export type Settings = Pick<RecognizeOptions, "fit" | "normalization" | "family" | "threshold" | "labels">;

/** A model or a `.task` bundle to load. */
export interface LoadRequest {
  readonly name: string;
  readonly file: Blob;
  readonly externalData?: Readonly<Record<string, Blob>>;
  readonly device: Device;
}

/** One of the models that run. */
export interface PartReport {
  /** Its name in a bundle. */
  readonly name?: string;
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly metadata?: Metadata;
}

/** A loaded file. */
export interface ModelReport {
  readonly parts: readonly PartReport[];
  /** The models in a bundle that do not run. */
  readonly unused: readonly string[];
  readonly fileBytes: number;
  readonly device: Device;
  /** Why that is not the device that was asked for. */
  readonly deviceProblem?: string;
  /** Those of the input that takes the photo, if one does. */
  readonly channels?: number;
  /** A detector with its landmark model, for which only the threshold can be set. */
  readonly isLandmarker: boolean;
  /** The families that a visitor may name. */
  readonly families: readonly FamilyName[];
}

/** An output in brief. */
export interface OutputSummary extends TensorInfo {
  readonly first: readonly (number | string)[];
  readonly count: number;
  /** Of its real numbers, if it has any. */
  readonly range?: { readonly least: number; readonly greatest: number; readonly mean: number };
}

/** A class, detection or subject with its score, or a segment with its share. */
export interface Finding {
  readonly label: string;
  readonly value: number;
  readonly color?: string;
}

/** A photo and its answer, ready to be shown. */
export interface Illustration {
  /** With any masks tinted. */
  readonly photo: ImageData;
  /** An SVG of boxes, keypoints and captions. */
  readonly overlay?: string;
  /** The part that the model saw, if some was cut off. */
  readonly seen?: Box;
  /** What an image-to-image model made. */
  readonly made?: ImageData;
}

/** One run. */
export interface RunReport {
  /** Absent if no input takes a photo. */
  readonly preparation?: Preparation & { readonly description: string };
  readonly illustration?: Illustration;
  /** How many inputs got made-up values. */
  readonly madeUp: number;
  readonly answer?: { readonly kind: Answer["kind"]; readonly findings: readonly Finding[] };
  readonly notes: readonly Note[];
  /** Given only where there is no answer. */
  readonly outputs: readonly OutputSummary[];
}

/** The time of all an operator's kernels. */
export interface OperatorTime {
  readonly operator: string;
  readonly milliseconds: number;
}

/** Times in milliseconds. For a bundle, a run is one of each model. */
export interface TimeReport {
  readonly load: number;
  readonly firstAnswer: number;
  readonly laterRuns: number;
  /** The slowest first. */
  readonly operators: readonly OperatorTime[];
}

/** What the worker does for the page. It holds one file's models, and takes one question at a time. */
export interface Engine {
  load(request: LoadRequest): Promise<ModelReport>;
  /**
   * Closes the image when it is done.
   * @param isNextFrame Whether the image follows the last one in a video, under the same settings.
   */
  run(image: ImageBitmap | undefined, settings: Settings, isNextFrame: boolean): Promise<RunReport>;
  /** Times the models on inputs like those of the last run. */
  measure(): Promise<TimeReport>;
}
