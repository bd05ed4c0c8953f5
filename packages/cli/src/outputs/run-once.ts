import { elementCount, quote, type Tensor, typeOf } from "@kernlet/tensor-types";
import {
  type Answer,
  type AnswerOptions,
  type Note,
  type Outputs,
  readAnswer,
  type TensorInfo,
  toFloat32,
} from "kernlet";
import { EXIT, Failure } from "../failure.ts";
import type { Prepared } from "../inputs/reader.ts";
import type { Runnable } from "../models/runnable.ts";
import type { Destination } from "./destinations.ts";
import { withFlag } from "./notes.ts";
import { savePicture } from "./picture.ts";
import { saveOutputs } from "./save.ts";
import { type Summary, summarize } from "./summarize.ts";

/** What one run found and wrote. */
export interface RunResult {
  readonly answer?: Answer;
  /** What was assumed of the outputs, the threshold, and why labels or outputs were of no use. */
  readonly notes: readonly Note[];
  readonly picture?: string;
  readonly outputs: readonly (TensorInfo & { readonly summary: Summary; readonly file?: string })[];
}

/** Whether a model only scores labelled classes, so that its outputs for several windows of sound can be averaged. */
export function onlyClassifies(
  { inputs, outputs, metadata }: Runnable,
  labels = metadata?.outputs[0]?.labels,
): boolean {
  return inputs.length === 1 && outputs.length === 1 && Math.abs(elementCount(outputs[0].shape)) === labels?.length;
}

async function runWindows(model: Runnable, inputs: readonly Prepared[]): Promise<Outputs> {
  const windows = inputs[0]?.tensors ?? [];
  if (windows.length < 2) return model.run(inputs.map(({ tensors }) => tensors[0]));
  const [{ name }] = model.outputs;
  const all: Tensor<"float32">[] = [];
  for (const window of windows) all.push(toFloat32((await model.run([window]))[name]));
  const data = all[0].data.map((_, i) => all.reduce((sum, scores) => sum + scores.data[i], 0) / all.length);
  return { [name]: { ...all[0], data } };
}

/** Runs a model, reads its outputs, and writes them. */
export async function runOnce(
  model: Runnable,
  inputs: readonly Prepared[],
  destination: Destination,
  options: AnswerOptions,
): Promise<RunResult> {
  const results = await runWindows(model, inputs);
  const photo = inputs.find((input) => input.photo)?.photo;
  const notes: Note[] = [];
  // Whoever gives plain numbers expects plain numbers, and needs no reason for them.
  const wantsAnswer = photo || options.family || options.labels;
  const onNote = (note: Note): void => {
    if (wantsAnswer || note.code !== "Unrecognized") notes.push(withFlag(note));
  };
  const answer = readAnswer(model, results, { ...options, onNote, image: photo?.image });
  const names = model.outputs.map(({ name }) => name);
  const tensors: Tensor[] = names.map((name) => results[name]);
  const { folder, picture } = destination;
  const saved = folder === undefined ? [] : await saveOutputs(folder, names, tensors);
  if (picture && photo && answer) await savePicture(picture, photo.pixels, answer);
  else if (picture && folder === undefined) {
    const lacking = photo
      ? "the outputs are no classes, boxes or segments, nor keypoints or a picture"
      : "no input is an image";
    throw new Failure(
      EXIT.cannotWrite,
      "InvalidArgument",
      `cannot draw ${quote(picture)}: ${lacking}; give --out a folder for .npy files`,
    );
  }
  return {
    answer,
    notes,
    picture: photo && answer && picture,
    outputs: tensors.map((tensor, i) => ({
      name: names[i],
      ...typeOf(tensor),
      summary: summarize(tensor),
      file: saved[i],
    })),
  };
}
