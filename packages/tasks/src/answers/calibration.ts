import type { ScoreCalibration } from "@kernlet/graph";

const TINY = 1e-16;

/** Mirrored about a tiny score, as in Google's Task library, so that 0 and below stay finite and in order. */
function finiteLog(score: number): number {
  return score < TINY ? 2 * Math.log(TINY) - Math.log(2 * TINY - score) : Math.log(score);
}

const TRANSFORMS: Record<ScoreCalibration["transform"], (score: number) => number> = {
  identity: (score) => score,
  log: finiteLog,
  logit: (score) => finiteLog(score) - finiteLog(1 - score),
};

/** Scores as the metadata calibrates them, if it does. Each is for the class in `classes`, or else for its position. */
export function calibrate(scores: Float32Array, calibration?: ScoreCalibration, classes?: Float32Array): Float32Array {
  if (!calibration) return scores;
  const { transform, curves, defaultScore } = calibration;
  return scores.map((score, i) => {
    const curve = curves[classes?.[i] ?? i];
    if (!curve || score < (curve.minScore ?? -Infinity)) return defaultScore;
    return curve.scale / (1 + Math.exp(-(curve.slope * TRANSFORMS[transform](score) + curve.offset)));
  });
}
