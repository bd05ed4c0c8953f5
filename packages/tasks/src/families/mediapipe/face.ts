import { sigmoid } from "../../values.ts";
import type { Family } from "../family.ts";
import { landmarkFamily, pointsIn } from "./landmarks.ts";
import { regionOver, rotationOf, squareAround } from "./regions.ts";

/** The outer corners of the eyes. */
const RIGHT_EYE = 33;
const LEFT_EYE = 263;

/** Face Mesh: 468 points, or 478 with the irises. */
export const faceLandmarks: Family = /* @__PURE__ */ landmarkFamily({
  name: "face-landmarks",
  subject: "face",
  lengths: [3 * 468, 3 * 478],
  read(reading, [list], [logit]) {
    const keypoints = pointsIn(reading, list.values(), 3);
    const region = squareAround(regionOver(keypoints, rotationOf(keypoints[RIGHT_EYE], keypoints[LEFT_EYE])), 1.5);
    return { score: sigmoid(logit), label: "face", keypoints, region };
  },
});
