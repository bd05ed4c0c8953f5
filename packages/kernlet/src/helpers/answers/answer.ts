import type { Outputs, Signature } from "@kernlet/runtime";
import { KernletError, quote } from "@kernlet/tensor-types";
import type { DescribedModel } from "../described.ts";
import { type ImageInput, imageInput } from "../image/image-input.ts";
import type { ImageOptions, Pixels } from "../image/plan.ts";
import { type Classes, readClasses } from "./classes.ts";
import { type Detections, readDetections } from "./detections.ts";
import type { AnswerOptions } from "./reading.ts";
import { readSegments, type Segments } from "./segments.ts";

/** What a classifier, a detector or a segmenter found. */
export type Answer = Classes | Detections | Segments;

/**
 * Reads a run's outputs as classes, detections or segments. The last two need the `image` that the model ran on.
 * @returns `undefined` if neither the metadata nor the outputs themselves make their meaning plain.
 */
export function readAnswer(
  model: DescribedModel,
  results: Outputs,
  options: AnswerOptions & { readonly image?: ImageInput } = {},
): Answer | undefined {
  const outputs = model.outputs.map(({ name }, i) => {
    if (!results?.[name]) throw new KernletError("InvalidArgument", `the results lack the output ${quote(name)}`);
    return { tensor: results[name], about: model.metadata?.outputs[i] ?? {} };
  });
  if (outputs.some(({ tensor }) => tensor.dtype === "string" || tensor.dtype === "complex64")) return undefined;
  const reading = { ...options, outputs };
  return readDetections(reading) ?? readClasses(reading) ?? readSegments(reading);
}

/** Runs a model on an image and reads its outputs: {@link imageInput}, `run` and {@link readAnswer} in one call. */
export async function recognize(
  model: DescribedModel & Pick<Signature, "run">,
  pixels: Pixels,
  options: Omit<ImageOptions, "input"> & AnswerOptions = {},
): Promise<Answer | undefined> {
  const image = imageInput(model, pixels, options);
  return readAnswer(model, await model.run([image]), { ...options, image });
}
