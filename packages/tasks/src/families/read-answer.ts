import type { Outputs } from "@kernlet/runtime";
import { formatType, quote } from "@kernlet/tensor-types";
import type { Answer } from "../answers/answer.ts";
import { type AnswerOptions, checkAnswerOptions, type Note } from "../answers/options.ts";
import type { Outline, Output, Reading } from "../answers/reading.ts";
import type { DescribedModel } from "../described.ts";
import { invalid } from "../errors.ts";
import type { ImageInput } from "../image/image-input.ts";
import { formOf, type ImageOptions } from "../image/plan.ts";
import { realsOf, recycled } from "../values.ts";
import { FAMILIES } from "./all.ts";
import { lengthOf } from "./classes.ts";
import type { Family, FamilyName } from "./family.ts";

type Options = AnswerOptions & { readonly image?: Pick<ImageInput, "preparation"> };

const MOST_LISTED = 6;
const OPTIONS: Partial<Record<Note["code"], Note["option"]>> = { Threshold: "threshold", LabelsDoNotFit: "labels" };

function named(name: FamilyName): Family {
  const found = FAMILIES.find((family) => family.name === name);
  if (found) return found;
  throw invalid(
    `family must be one of ${FAMILIES.map((family) => family.name).join(", ")}, got ${quote(String(name))}`,
  );
}

function outlineOf({ inputs: [first], outputs, metadata }: DescribedModel, layout?: ImageOptions["layout"]): Outline {
  const form = first && formOf(first, layout);
  const shapes = outputs.map(({ shape = [] }) => (shape[0] === -1 ? shape.with(0, 1) : shape));
  return { input: form && { ...form, name: first.name }, shapes, properties: metadata?.properties };
}

function familyIn(outline: Outline): Family | undefined {
  const { input } = outline;
  return input && FAMILIES.find((family) => family.includes?.({ ...outline, input }));
}

/** The family that a model's metadata and shapes show it to be of. Some, such as `"mask"`, show only in a run's values. */
export function familyOf(model: DescribedModel): FamilyName | undefined {
  return familyIn(outlineOf(model))?.name;
}

/** The options for `imageInput` that are usual for a model's family, or for the one that is named. */
export function imageOptionsFor(
  model: DescribedModel,
  { family, layout }: Pick<AnswerOptions, "family"> & Pick<ImageOptions, "layout"> = {},
): ImageOptions {
  const outline = outlineOf(model, layout);
  return (family === undefined ? familyIn(outline) : named(family))?.usual?.(outline) ?? {};
}

function whyUnrecognized({ outputs, preparation }: Reading, family?: Family): string {
  const types = outputs.slice(0, MOST_LISTED).map(({ tensor }) => formatType(tensor));
  const listed = `${types.join(", ")}${outputs.length > MOST_LISTED ? " and more" : ""}`;
  const subject = outputs.length === 1 ? `the output, ${listed}, is` : `the outputs, ${listed}, are`;
  if (family)
    return `${subject} not what the family ${family.name} gives: ${family.wants}${preparation ? "" : ", for an image"}`;
  if (!preparation)
    return `${subject} not one score for each label, and other answers need the image that the model ran on`;
  if (outputs.length === 1 && outputs[0].tensor.data.length === 1) {
    return `${subject} one number that is no probability. If it is a logit, name the family "score"`;
  }
  if (outputs.length === 1 && lengthOf(outputs[0].tensor.shape)) {
    return `${subject} a list that has no label for each number, and does not add up to 1. If it holds scores, give labels or name the family "classes"`;
  }
  return `${subject} of no known family: neither the metadata nor the structure shows classes, boxes, keypoints, a mask or a picture`;
}

/** Like {@link readAnswer}. @param reals Where the outputs that are not float32 have their real numbers. */
export function readOutputs(
  model: DescribedModel,
  results: Outputs,
  options: Options,
  reals: Float32Array[],
): Answer | undefined {
  const outputs = model.outputs.map(({ name }, i): Output => {
    const tensor = results?.[name];
    if (!tensor) throw invalid(`the results lack the output ${quote(name)}`);
    let values: Float32Array | undefined;
    const compute = (): Float32Array => {
      if (tensor.dtype === "float32") return tensor.data;
      reals[i] = realsOf(tensor, recycled(Float32Array, tensor.data.length, reals[i])).data;
      return reals[i];
    };
    return { tensor, about: model.metadata?.outputs[i] ?? {}, values: () => (values ??= compute()) };
  });
  const preparation = options.image?.preparation;
  const input = preparation && { ...preparation, name: model.inputs[0]?.name ?? "" };
  const notes: Note[] = [];
  const reading: Reading = {
    ...options,
    ...{ outputs, preparation, input, shapes: outputs.map(({ tensor }) => tensor.shape) },
    properties: model.metadata?.properties,
    note: (code, message, option = OPTIONS[code]) => notes.push({ code, message, ...(option && { option }) }),
  };
  const family = options.family === undefined ? familyIn(reading) : named(options.family);
  const isNumeric = outputs.every(({ tensor }) => tensor.dtype !== "string" && tensor.dtype !== "complex64");
  const general = options.family === undefined ? FAMILIES.filter(({ includes }) => !includes) : [];
  let answer: Answer | undefined;
  for (const own of isNumeric ? [family ?? [], general].flat() : []) {
    answer = own.read(reading);
    if (answer && own.includes && !options.family)
      notes.unshift({
        code: "Assumed",
        message: `the model is taken to be of the family ${own.name}`,
        option: "family",
      });
    if (answer) break;
  }
  if (!answer) notes.push({ code: "Unrecognized", message: whyUnrecognized(reading, family), option: "family" });
  for (const note of new Map(notes.map((own) => [own.message, own])).values()) options.onNote?.(note);
  return answer;
}

/**
 * Reads a run's outputs. All answers but labelled classes need the `image` that the model ran on.
 * @returns `undefined` if neither the metadata nor the outputs make their meaning plain. `onNote` is then told why.
 */
export function readAnswer(model: DescribedModel, results: Outputs, options: Options = {}): Answer | undefined {
  checkAnswerOptions(options);
  return readOutputs(model, results, options, []);
}
