import type { CalibrationCurve, ScoreCalibration } from "@kernlet/graph";
import type { Table } from "../format/flatbuffer.ts";
import { CALIBRATION } from "./fields.ts";

/** In the order of `ScoreTransformationType`. */
const TRANSFORMS = ["identity", "log", "logit"] as const;

function curveOf(line: string, index: number): CalibrationCurve | null {
  if (!line.trim()) return null;
  // In float32, as scores are, so that a score equal to the least one is not below it.
  const numbers = line.split(",").map((text) => (text.trim() ? Math.fround(Number(text)) : Number.NaN));
  const [scale, slope, offset, minScore] = numbers;
  if (![3, 4].includes(numbers.length) || !numbers.every(Number.isFinite) || scale < 0) {
    throw new Error(`line ${index + 1} of the score calibration must be 3 or 4 numbers, the first not negative`);
  }
  return minScore === undefined ? { scale, slope, offset } : { scale, slope, offset, minScore };
}

/** Reads `ScoreCalibrationOptions` and its file, which has a line for each class. A class may have an empty one. */
export function readCalibration(options: Table, lines: readonly string[], classes?: number): ScoreCalibration {
  const transform = TRANSFORMS[options.byte(CALIBRATION.transform)];
  if (!transform) throw new Error("the score calibration has an unknown transformation");
  const all = lines.map(curveOf);
  const curves = all.slice(0, all.findLastIndex(Boolean) + 1);
  if (curves.length === 0) throw new Error("the score calibration's file is empty");
  if (classes !== undefined && (classes < curves.length || classes > lines.length)) {
    throw new Error(`the score calibration has ${curves.length} lines for ${classes} labels`);
  }
  return { transform, defaultScore: options.float32(CALIBRATION.defaultScore), curves };
}
