import { rangeOf } from "../../values.ts";
import type { Family } from "../family.ts";
import { HAND_POINTS } from "../skeletons.ts";
import { landmarkFamily, pointsIn } from "./landmarks.ts";
import { regionOver, rotationOf, squareAround } from "./regions.ts";

/** The wrist and the lower joints, which move least. */
const STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18];

/** 21 points, the hand's presence, and in all but the oldest whether it is a right one. */
export const handLandmarks: Family = /* @__PURE__ */ landmarkFamily({
  name: "hand-landmarks",
  subject: "hand",
  lengths: [3 * 21],
  read(reading, lists, [score, isRight]) {
    // A second list has the same points in metres.
    const list = lists.reduce((a, b) => (rangeOf(b.values())[1] > rangeOf(a.values())[1] ? b : a));
    const keypoints = pointsIn(reading, list.values(), 3).map((point, i) => ({ ...point, name: HAND_POINTS[i] }));
    const [x, y] = (["x", "y"] as const).map(
      (axis) => (keypoints[5][axis] + 2 * keypoints[9][axis] + keypoints[13][axis]) / 4,
    );
    const steady = STEADY.map((at) => keypoints[at]);
    const region = squareAround(regionOver(steady, rotationOf(keypoints[0], { x, y }, true)), 2, 0.1);
    return {
      score,
      label: isRight === undefined ? "hand" : isRight > 0.5 ? "right hand" : "left hand",
      keypoints,
      region,
    };
  },
});
