// Each job of a video in both runtimes, from the frame to numbers that a program can use.
import { FaceLandmarker, FilesetResolver, ImageSegmenter } from "@mediapipe/tasks-vision";
import { type Answer, loadBundle, loadModel, recognize } from "kernlet";
import { FRAME } from "./camera.ts";

/** Both runtimes, ready for frames. */
export interface Entrants {
  ours(): Promise<unknown>;
  theirs(): unknown;
  /** How far apart their last answers are, in the unit of its job. */
  difference(): number;
}

type Start = (model: Uint8Array, video: HTMLVideoElement) => Promise<Entrants>;

let time = 0;

/** MediaPipe wants a later time for each frame. */
function nextTime(): number {
  time += 33;
  return time;
}

function settingsFor(model: Uint8Array): { baseOptions: object; runningMode: "VIDEO" } {
  return { baseOptions: { modelAssetBuffer: model, delegate: "CPU" }, runningMode: "VIDEO" };
}

const segmentation: Start = async (bytes, video) => {
  const model = await loadModel(bytes);
  const peer = await ImageSegmenter.createFromOptions(
    await FilesetResolver.forVisionTasks("/mediapipe"),
    settingsFor(bytes),
  );
  let previous: Answer | undefined;
  const withMask = (use: (alpha: Float32Array) => void): void =>
    peer.segmentForVideo(video, nextTime(), ({ confidenceMasks = [] }) =>
      use(confidenceMasks[confidenceMasks.length - 1].getAsFloat32Array()),
    );
  return {
    ours: async () => (previous = await recognize(model, video, { previous })),
    theirs: () => withMask(() => {}),
    difference() {
      if (previous?.kind !== "segments") return Number.NaN;
      const { data, width, height } = previous.mask;
      const classAt = (at: number): number =>
        data[
          Math.floor((Math.floor(at / FRAME.width) * height) / FRAME.height) * width +
            Math.floor(((at % FRAME.width) * width) / FRAME.width)
        ];
      let share = Number.NaN;
      withMask((alpha) => (share = alpha.filter((own, at) => Math.round(own) !== classAt(at)).length / alpha.length));
      return 100 * share;
    },
  };
};

const faceLandmarks: Start = async (bytes, video) => {
  const bundle = await loadBundle(bytes);
  const peer = await FaceLandmarker.createFromOptions(
    await FilesetResolver.forVisionTasks("/mediapipe"),
    settingsFor(bytes),
  );
  let previous: Answer | undefined;
  const theirs = (): { x: number; y: number }[] => peer.detectForVideo(video, nextTime()).faceLandmarks[0];
  return {
    ours: async () => (previous = await recognize(bundle, video, { previous })),
    theirs,
    difference() {
      const own = previous?.kind === "keypoints" ? previous.subjects[0].keypoints : [];
      const distances = theirs().map(({ x, y }, i) =>
        Math.hypot(x * FRAME.width - own[i].x, y * FRAME.height - own[i].y),
      );
      return distances.reduce((a, b) => a + b) / distances.length;
    },
  };
};

export const JOBS: Readonly<Record<"segmentation" | "faceLandmarks", Start>> = { segmentation, faceLandmarks };
