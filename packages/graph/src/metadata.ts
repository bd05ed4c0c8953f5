/** What one of a box's four numbers is. */
export type BoxField = "left" | "top" | "right" | "bottom" | "width" | "height" | "centerX" | "centerY";

/** How a tensor holds boxes, four numbers each. */
export interface BoxLayout {
  /** The four numbers, in the order in which they are stored. */
  readonly fields: readonly BoxField[];
  /** Fractions of the input image's width and height, or its pixels. */
  readonly units: "fraction" | "pixel";
}

/** The model wants `(value - mean) / std`, before any quantization. Each has one number, or one for each channel. */
export interface Normalization {
  readonly mean: readonly number[];
  readonly std: readonly number[];
}

/** A class's calibrated score is `scale / (1 + exp(-(slope * transform(score) + offset)))`. */
export interface CalibrationCurve {
  readonly scale: number;
  readonly slope: number;
  readonly offset: number;
  /** A score below this becomes the default score. */
  readonly minScore?: number;
}

/** How a model's scores are made comparable between classes. */
export interface ScoreCalibration {
  /** What is done to a score first. `logit` is `log(score) - log(1 - score)`. */
  readonly transform: "identity" | "log" | "logit";
  /** The curve of each class. One with `null`, or past the end, gets the default score. */
  readonly curves: readonly (CalibrationCurve | null)[];
  readonly defaultScore: number;
}

/** How text is cut into the tokens of a vocabulary. A `delimiter` is a pattern in RE2's syntax. */
export type Tokenizer =
  { readonly kind: "regex"; readonly delimiter: string } | { readonly kind: "bert" | "sentencePiece" };

/** What a model's author says about one input or output. Anything may be left unsaid. */
export interface TensorMetadata {
  readonly name?: string;
  readonly description?: string;
  /** What the file calls each dimension, such as `batch_size`. One that has no name is `""`. */
  readonly dimensionNames?: readonly string[];
  readonly content?: "features" | "image" | "boxes" | "audio";
  readonly normalization?: Normalization;
  readonly labels?: readonly string[];
  /** Whether the labels name the positions along the tensor's last axis, or the whole numbers that it holds. */
  readonly labelsFor?: "positions" | "values";
  /** The token that each id stands for. */
  readonly vocabulary?: readonly string[];
  readonly tokenizer?: Tokenizer;
  readonly scoreCalibration?: ScoreCalibration;
  /** The score, after any calibration, below which a result is best ignored. */
  readonly scoreThreshold?: number;
  readonly colorSpace?: "rgb" | "gray";
  readonly boxLayout?: BoxLayout;
  /** Audio samples a second. */
  readonly sampleRate?: number;
  /** How many audio channels are interleaved. */
  readonly channels?: number;
}

/** What a model's author says about it, as plain data. */
export interface Metadata {
  readonly name?: string;
  readonly description?: string;
  readonly version?: string;
  readonly author?: string;
  readonly license?: string;
  /** Texts by name: an ONNX file's `metadata_props`, or the files in a `.tflite`'s archive with names like `metadata.json`. */
  readonly properties?: Readonly<Record<string, string>>;
  /** An entry for each input of the main subgraph, in their order. */
  readonly inputs: readonly TensorMetadata[];
  /** An entry for each output of the main subgraph, in their order. */
  readonly outputs: readonly TensorMetadata[];
  /** What was damaged or too large, and is therefore left out. */
  readonly problems: readonly string[];
}
