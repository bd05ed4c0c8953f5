import type { Keypoints, Subject } from "../answers/answer.ts";
import { overlapOf } from "../answers/boxes.ts";
import type { Note } from "../answers/options.ts";
import { invalid } from "../errors.ts";
import type { FamilyName } from "../families/family.ts";
import { familyOf } from "../families/read-answer.ts";
import { SKELETONS } from "../families/skeletons.ts";
import type { Region } from "../image/region.ts";
import type { Frame, RunnableModel } from "./frame.ts";
import { look, type RecognizeOptions } from "./look.ts";

/** Two models that work in turn: one finds faces, palms or people, and one gives the keypoints of each. */
export interface Landmarker {
  readonly detector: RunnableModel;
  readonly landmarks: RunnableModel;
}

/** The family of the landmark model that each detector's regions are for. */
export const FOLLOWERS: Partial<Readonly<Record<FamilyName, keyof typeof SKELETONS & FamilyName>>> = {
  "face-detector": "face-landmarks",
  "palm-detector": "hand-landmarks",
  "pose-detector": "pose-landmarks",
};

/** Regions that overlap by more than this show the same subject. */
const MOST_OVERLAP = 0.5;

/** Follows the subjects of the previous frame, and runs the detector only if they are too few. */
export async function findLandmarks(
  { detector, landmarks }: Landmarker,
  frame: Frame,
  { previous, top, threshold, region: searched, background, onNote }: RecognizeOptions,
): Promise<Keypoints> {
  const [first, second] = [detector, landmarks].map((model) => model && familyOf(model));
  const family = first && FOLLOWERS[first];
  if (!family || family !== second) {
    const kinds = `got ${first ?? "an unknown model"} and ${second ?? "an unknown model"}`;
    throw invalid(`expected MediaPipe's face, palm or pose detector and the landmark model for it, ${kinds}`);
  }
  const subjects: Subject[] = [];
  const isNew = (region: Region): boolean =>
    subjects.every((other) => overlapOf(region, other.region as Region) <= MOST_OVERLAP);
  const follow = async (region: Region | undefined, earlier?: Subject): Promise<void> => {
    if (!region || !(region.width > 0) || subjects.length >= (top ?? Infinity) || !isNew(region)) return;
    const last = earlier && { ...(previous as Keypoints), subjects: [earlier] };
    const answer = await look(landmarks, frame, { region, background, previous: last });
    const isRejected = !earlier && answer?.kind === "keypoints" && answer.subjects.length === 0;
    if (isRejected)
      onNote?.({ code: "Threshold", message: "the landmark model has rejected something that the detector found" });
    subjects.push(...((answer as Keypoints | undefined)?.subjects ?? []).filter((own) => isNew(own.region as Region)));
  };

  for (const earlier of previous?.kind === "keypoints" ? previous.subjects : []) await follow(earlier.region, earlier);
  if (subjects.length < (top ?? 1)) {
    const tell = (note: Note): unknown => note.option === "family" || onNote?.(note);
    const found = await look(detector, frame, { threshold, region: searched, background, onNote: tell });
    for (const { region } of found?.kind === "detections" ? found.detections : []) await follow(region);
  }
  return { kind: "keypoints", subjects, skeleton: SKELETONS[family] };
}
