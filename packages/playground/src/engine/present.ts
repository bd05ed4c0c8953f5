import {
  type Answer,
  type Box,
  describePreparation,
  labelOf,
  overlayOf,
  type Preparation,
  paintAnswer,
} from "kernlet/static";
import type { Examination } from "./examine.ts";
import type { Finding, Illustration, RunReport } from "./reports.ts";

/** A threshold of 0 lets thousands of boxes through. */
const MOST_DRAWN = 100;
const NOTHING_FOUND: Answer = { kind: "classes", classes: [] };

function findingsOf(answer: Answer): Finding[] {
  switch (answer.kind) {
    case "classes":
      return answer.classes.map((found) => ({ label: labelOf(found), value: found.score }));
    case "detections":
      return answer.detections.map((found) => ({ label: labelOf(found), value: found.score, color: found.color }));
    case "keypoints":
      return answer.subjects.map(({ label, score, keypoints }) => ({
        label: `${label}, ${keypoints.length} points`,
        value: score,
      }));
    case "segments":
      return answer.segments.map((found) => ({ label: labelOf(found), value: found.share, color: found.color }));
    case "image":
      return [];
  }
}

function painted(image: ImageBitmap, answer: Answer): ImageData {
  const { data, width, height } = paintAnswer(image, answer);
  return new ImageData(data as ImageDataArray, width, height);
}

function croppedPart({ region, image }: Preparation): Box | undefined {
  return image.width - region.width >= 1 || image.height - region.height >= 1 ? region : undefined;
}

function illustrate(image: ImageBitmap, preparation: Preparation, answer = NOTHING_FOUND): Illustration {
  const seen = croppedPart(preparation);
  if (answer.kind === "image") return { photo: painted(image, NOTHING_FOUND), seen, made: painted(image, answer) };
  const drawn =
    answer.kind === "detections" ? { ...answer, detections: answer.detections.slice(0, MOST_DRAWN) } : answer;
  // Classes have no place in the photo, and their captions would only hide it.
  return {
    photo: painted(image, drawn),
    seen,
    overlay: drawn.kind === "classes" ? undefined : overlayOf(image, drawn),
  };
}

/** Turns what came of an image into what the page shows. */
export function present({ inputs, preparation, answer, notes, outputs }: Examination, image?: ImageBitmap): RunReport {
  if (!image || !preparation) return { madeUp: inputs.length, notes, outputs };
  const description = describePreparation(preparation);
  return {
    preparation: { ...preparation, description },
    illustration: illustrate(image, preparation, answer),
    madeUp: inputs.length - 1,
    answer: answer && { kind: answer.kind, findings: findingsOf(answer) },
    // The preparation has a place of its own.
    notes: notes.filter(({ option }) => option !== "normalization"),
    outputs,
  };
}
