import { elementCount, type Tensor } from "@kernlet/tensor-types";
import { type ScoredClass, toFloat32, topK } from "../values.ts";
import { calibrate } from "./calibration.ts";
import type { Reading } from "./reading.ts";

/** A classifier's best classes, the best first. */
export interface Classes {
  readonly kind: "classes";
  readonly classes: readonly ScoredClass[];
}

/** Whether scores add up to 1. Rounding to 8 bits loses the many small ones. */
function isDistribution(scores: Tensor): boolean {
  const { data } = toFloat32(scores);
  const lost = 1 - data.reduce((sum, score) => sum + score, 0);
  const step = Number(scores.quantization?.scale ?? 0);
  return (
    data.length > 1 &&
    data.every((score) => score >= 0) &&
    Math.abs(lost) < 0.01 + Math.min((step * data.length) / 2, 0.25)
  );
}

/** Reads the one list of scores that has a label for each, or an image model's only output if that holds probabilities. */
export function readClasses({ outputs, image, labels: given, top, threshold }: Reading): Classes | undefined {
  const candidates = outputs.flatMap(({ tensor, about }) => {
    const count = elementCount(tensor.shape);
    // A convolutional head leaves its scores as [1, classes, 1, 1].
    if ((count !== tensor.shape.at(-1) && count !== tensor.shape[1]) || about.labelsFor === "values") return [];
    const labels = given ?? about.labels;
    const isScores = labels ? labels.length === count : image && outputs.length === 1 && isDistribution(tensor);
    return isScores ? { tensor, about, labels } : [];
  });
  if (candidates.length !== 1) return undefined;
  const [{ tensor, about, labels }] = candidates;
  const reals = toFloat32(tensor);
  const scores = { ...reals, data: calibrate(reals.data, about.scoreCalibration) };
  const least = threshold ?? about.scoreThreshold ?? -Infinity;
  return { kind: "classes", classes: topK(scores, top, labels).filter(({ score }) => score >= least) };
}
