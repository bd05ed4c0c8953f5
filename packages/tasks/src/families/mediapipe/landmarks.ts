// What MediaPipe's landmark models share: points in the input's pixels, and a score for whether the subject is there.
import { elementCount, type Shape } from "@kernlet/tensor-types";
import type { Keypoint, Keypoints, Subject } from "../../answers/answer.ts";
import { type ImageReading, type Output, thresholdOf } from "../../answers/reading.ts";
import { brief } from "../../image/describe.ts";
import { boxAround, pointIn } from "../../image/region.ts";
import { type Family, inImage, ZERO_TO_ONE } from "../family.ts";
import { SKELETONS } from "../skeletons.ts";

/** One kind of landmark model. */
export interface Kind {
  readonly name: Family["name"] & keyof typeof SKELETONS;
  readonly subject: string;
  /** How many numbers the list of points may have. */
  readonly lengths: readonly number[];
  /** @param lists The outputs that could be the points. */
  read(reading: ImageReading, lists: readonly Output[], scores: readonly number[]): Omit<Subject, "box">;
}

/** The points of a list in which each starts with its x, y and z. */
export function pointsIn(
  { preparation: { region, width, height } }: ImageReading,
  values: Float32Array,
  each: number,
): Keypoint[] {
  const points: Keypoint[] = [];
  for (let at = 0; at < values.length; at += each) {
    const { x, y } = pointIn(region, values[at] / width, values[at + 1] / height);
    points.push({ x, y, z: (values[at + 2] * region.width) / width });
  }
  return points;
}

function read(reading: ImageReading, kind: Kind): Keypoints | undefined {
  const having = (lengths: readonly number[]): Output[] =>
    reading.outputs.filter(({ tensor }) => lengths.includes(tensor.data.length));
  const [lists, scores] = [having(kind.lengths), having([1]).map(({ values }) => values()[0])];
  if (lists.length === 0 || scores.length === 0) return undefined;
  const found = kind.read(reading, lists, scores);
  const isThere = found.score >= thresholdOf(reading, 0.5);
  if (!isThere) {
    const remedy = `It wants an upright ${kind.subject} that fills the picture, as a detector's region gives`;
    reading.note(
      "Threshold",
      `the model sees no ${kind.subject}: its score for one is ${brief(found.score, 2)}. ${remedy}`,
    );
  }
  const subjects = isThere ? [{ ...found, box: boxAround(found.keypoints, reading.preparation.image) }] : [];
  return { kind: "keypoints", subjects: subjects.slice(0, reading.top), skeleton: SKELETONS[kind.name] };
}

export function landmarkFamily(kind: Kind): Family {
  const count = (shapes: readonly Shape[], lengths: readonly number[]): number =>
    shapes.filter((shape) => shape[0] === 1 && lengths.includes(elementCount(shape))).length;
  return {
    name: kind.name,
    wants: `a list of ${kind.lengths.join(" or ")} numbers, and a score`,
    includes: ({ shapes, input }) =>
      input.width === input.height && count(shapes, kind.lengths) > 0 && count(shapes, [1]) > 0,
    usual: () => ({ fit: "letterbox", assumed: ZERO_TO_ONE }),
    read: inImage((reading) => read(reading, kind)),
  };
}
