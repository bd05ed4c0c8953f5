import type { Answer } from "../answers/answer.ts";
import { checkAnswerOptions } from "../answers/options.ts";
import { invalid } from "../errors.ts";
import type { ImageSource } from "../image/sources.ts";
import type { Bundle } from "./bundle.ts";
import { openFrame, type RunnableModel } from "./frame.ts";
import { findLandmarks, type Landmarker } from "./landmarker.ts";
import { look, type RecognizeOptions } from "./look.ts";

/**
 * Prepares an image as is usual for a model's family, runs the model and reads its outputs. With a detector and a
 * landmark model, or a bundle of those, it gives the keypoints of all that the detector finds.
 * @returns `undefined` if the outputs' meaning is not plain. `onNote` is then told why.
 */
export async function recognize(
  model: RunnableModel | Landmarker | Pick<Bundle, "landmarker">,
  image: ImageSource,
  options: RecognizeOptions = {},
): Promise<Answer | undefined> {
  checkAnswerOptions(options);
  if (!["run", "landmarker", "detector"].some((member) => member in Object(model))) {
    throw invalid("expected a model that has loaded, a bundle, or { detector, landmarks }");
  }
  const own = "landmarker" in model ? await model.landmarker() : model;
  const opening = openFrame(image, "detector" in own ? [own.detector, own.landmarks] : [own]);
  // Plain pixels are read before this returns.
  const frame = opening instanceof Promise ? await opening : opening;
  try {
    return await ("detector" in own ? findLandmarks(own, frame, options) : look(own, frame, options));
  } finally {
    frame.close();
  }
}
