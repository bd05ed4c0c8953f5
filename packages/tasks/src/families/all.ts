import { classes } from "./classes.ts";
import type { Family, FamilyName } from "./family.ts";
import { imagenet } from "./imagenet.ts";
import { mask } from "./mask.ts";
import { faceDetector, palmDetector, poseDetector } from "./mediapipe/detectors.ts";
import { faceLandmarks } from "./mediapipe/face.ts";
import { handLandmarks } from "./mediapipe/hand.ts";
import { poseLandmarks } from "./mediapipe/pose.ts";
import { movenet } from "./movenet.ts";
import { picture } from "./picture.ts";
import { score } from "./score.ts";
import { ssd } from "./ssd.ts";
import { teachableMachine } from "./teachable-machine.ts";
import { ultraface } from "./ultraface.ts";
import { yoloClasses } from "./yolo/classes.ts";
import { yoloEndToEnd } from "./yolo/end-to-end.ts";
import { yoloV5 } from "./yolo/v5.ts";
import { yolo } from "./yolo/v8.ts";
import { yolox } from "./yolo/yolox.ts";

/** Where several would take a model, the first does. */
export const FAMILIES: readonly Family[] = [
  yoloClasses,
  yoloV5,
  yoloEndToEnd,
  yolo,
  yolox,
  faceDetector,
  palmDetector,
  poseDetector,
  ultraface,
  faceLandmarks,
  poseLandmarks,
  handLandmarks,
  movenet,
  teachableMachine,
  imagenet,
  ssd,
  classes,
  score,
  mask,
  picture,
];

/** The names that `family` takes. */
export const FAMILY_NAMES: readonly FamilyName[] = /* @__PURE__ */ FAMILIES.map(({ name }) => name);
