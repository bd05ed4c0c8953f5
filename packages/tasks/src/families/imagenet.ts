import { lengthOf, readClassifier, readPlainClasses } from "./classes.ts";
import { type Family, MINUS_ONE_TO_ONE } from "./family.ts";

/** torchvision's statistics of the ImageNet photos, in levels from 0 to 255. */
const TORCHVISION = { mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375] };

/** Classifiers of ImageNet's 1,000 classes, to which TensorFlow's add one for the background. */
export const imagenet: Family = {
  name: "imagenet",
  wants: "a list of scores",
  includes: ({ input, shapes }) =>
    input.channels === 3 && shapes.length === 1 && [1000, 1001].includes(lengthOf(shapes[0]) ?? 0),
  // Models in planes mostly come from PyTorch, and the others from TensorFlow.
  usual: ({ input }) => ({
    assumed: input?.layout === "nchw" && input.channels === 3 ? TORCHVISION : MINUS_ONE_TO_ONE,
  }),
  read: (reading) => readPlainClasses(reading) ?? readClassifier(reading),
};
