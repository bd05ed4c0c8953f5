import type { Answer, ImageOptions, Metadata, Preparation, TensorInfo } from "kernlet";

/** The preprocessing that the page can change. */
export type Settings = Pick<ImageOptions, "fit" | "normalization">;

/** A loaded model. */
export interface ModelReport {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly metadata?: Metadata;
  readonly fileBytes: number;
}

/** An output in brief. */
export interface OutputSummary extends TensorInfo {
  readonly first: readonly (number | string)[];
  readonly count: number;
  /** Of its real numbers, if it has any. */
  readonly range?: { readonly least: number; readonly greatest: number; readonly mean: number };
}

/** One run. */
export interface RunReport {
  /** Absent if no input takes a photo. */
  readonly preparation?: Preparation;
  /** How many inputs got made-up values. */
  readonly madeUp: number;
  readonly answer?: Answer;
  /** The photo, with a segmenter's classes tinted. */
  readonly picture?: ImageData;
  readonly outputs: readonly OutputSummary[];
}

/** All the kernels whose time one operator takes. */
export interface OperatorTime {
  readonly operator: string;
  readonly kernels: number;
  readonly milliseconds: number;
}

/** Times in milliseconds. */
export interface TimeReport {
  readonly load: number;
  readonly firstRun: number;
  readonly laterRuns: number;
  /** The slowest first. */
  readonly operators: readonly OperatorTime[];
}

/** What the worker does for the page. It holds one model. */
export interface Engine {
  load(file: Blob, externalData?: Readonly<Record<string, Blob>>): Promise<ModelReport>;
  run(photo: ImageBitmap | undefined, settings: Settings): RunReport;
  /** Times the model on the inputs of its last run. */
  measure(): TimeReport;
}
