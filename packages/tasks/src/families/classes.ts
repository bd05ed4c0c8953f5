import { elementCount, type Shape, tensor } from "@kernlet/tensor-types";
import type { Classes } from "../answers/answer.ts";
import { calibrate } from "../answers/calibration.ts";
import { labelsFor, type Output, type Reading, thresholdOf } from "../answers/reading.ts";
import { rangeOf, topK } from "../values.ts";
import type { Family } from "./family.ts";

/** How many scores an output has, if it is one list of them. A convolutional head leaves it as `[1, classes, 1, 1]`. */
export function lengthOf(shape: Shape): number | undefined {
  const count = elementCount(shape);
  return count === shape.at(-1) || count === shape[1] ? count : undefined;
}

/** Whether scores add up to 1. Rounding to 8 bits loses the many small ones. */
function isDistribution({ tensor, values }: Output): boolean {
  const data = values();
  const lost = 1 - data.reduce((sum, score) => sum + score, 0);
  const step = Number(tensor.quantization?.scale ?? 0);
  return (
    data.length > 1 &&
    data.every((score) => score >= 0) &&
    Math.abs(lost) < 0.01 + Math.min((step * data.length) / 2, 0.25)
  );
}

function softmax(logits: Float32Array): Float32Array {
  const [, greatest] = rangeOf(logits);
  const weights = logits.map((logit) => Math.exp(logit - greatest));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}

export function bestOf(reading: Reading, { about }: Output, scores: Float32Array, labels?: readonly string[]): Classes {
  const calibrated = tensor("float32", [scores.length], calibrate(scores, about.scoreCalibration));
  const isHeld = (reading.threshold ?? about.scoreThreshold) !== undefined;
  const least = isHeld ? thresholdOf(reading, about.scoreThreshold as number) : -Infinity;
  return { kind: "classes", classes: topK(calibrated, reading.top, labels).filter(({ score }) => score >= least) };
}

/** Reads a model that is known to be a classifier. Logits become probabilities, and labels that do not fit are left out. */
export function readClassifier(reading: Reading, own?: readonly string[]): Classes | undefined {
  const output = reading.outputs.find(({ tensor }) => (lengthOf(tensor.shape) ?? 0) > 1);
  if (!output) return undefined;
  const values = output.values();
  const labels = labelsFor(reading, values.length, own ?? output.about.labels);
  const [least, greatest] = rangeOf(values);
  const isLogits = least < 0 || greatest > 1.01;
  if (isLogits) reading.note("Assumed", "the scores are taken for logits, and given through a softmax");
  return bestOf(
    reading,
    output,
    isLogits ? softmax(values) : values,
    labels?.length === values.length ? labels : undefined,
  );
}

/** Reads the one list of scores that has a label for each, or an image model's only output if that holds probabilities. */
export function readPlainClasses(reading: Reading): Classes | undefined {
  const { outputs, preparation, labels: given } = reading;
  const lists = outputs.filter(({ tensor, about }) => lengthOf(tensor.shape) && about.labelsFor !== "values");
  const candidates = lists.filter((output) => {
    const labels = given ?? output.about.labels;
    return labels
      ? labels.length === lengthOf(output.tensor.shape)
      : preparation && outputs.length === 1 && isDistribution(output);
  });
  if (candidates.length === 1) {
    const [output] = candidates;
    return bestOf(reading, output, output.values(), given ?? output.about.labels);
  }
  const count = lists.length === 1 ? lists[0].values().length : 0;
  if (count > 1) labelsFor(reading, count, lists[0].about.labels);
  return undefined;
}

export const classes: Family = {
  name: "classes",
  wants: "a list of scores",
  read: (reading) => (reading.family ? readClassifier(reading) : readPlainClasses(reading)),
};
