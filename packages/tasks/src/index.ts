export type { BoxLayout, Metadata, Normalization, ScoreCalibration, TensorMetadata, Tokenizer } from "@kernlet/graph";
export type { Answer, Detection, Keypoint, Segment, SoftMask, Subject } from "./answers/answer.ts";
export type { AnswerOptions, Note } from "./answers/options.ts";
export type { DescribedModel } from "./described.ts";
export { labelOf, overlayOf } from "./drawing/overlay.ts";
export { paintAnswer, paintSegments } from "./drawing/paint.ts";
export { FAMILY_NAMES } from "./families/all.ts";
export type { FamilyName } from "./families/family.ts";
export { familyOf, imageOptionsFor, readAnswer } from "./families/read-answer.ts";
export { describePreparation } from "./image/describe.ts";
export { cutImage, type ImageInput, imageInput, toImagePoint } from "./image/image-input.ts";
export type { Pixels } from "./image/pixels.ts";
export type { ImageOptions, Preparation } from "./image/plan.ts";
export type { Box, Region } from "./image/region.ts";
export type { ImageSource } from "./image/sources.ts";
export { type Bundle, openBundle } from "./running/bundle.ts";
export type { Landmarker } from "./running/landmarker.ts";
export type { RecognizeOptions } from "./running/look.ts";
export { recognize } from "./running/recognize.ts";
export { describeSound } from "./sound/describe.ts";
export { type RealFft, realFft, type Spectrum } from "./sound/fft.ts";
export {
  type SoundInputs,
  type SoundOptions,
  type SoundPreparation,
  type SoundWindow,
  soundInputs,
} from "./sound/sound-inputs.ts";
export type { Samples, SoundReader, SoundSource } from "./sound/sources.ts";
export { type TextInputs, textInputs } from "./text/text-inputs.ts";
export { type ScoredClass, toFloat32, topK } from "./values.ts";
