import { type ImportOperators, importing } from "./operator/registry-of.ts";
import * as common from "./operators/sets/common.ts";
import * as own from "./operators/sets/tflite.ts";

/** Like the entry `for-tflite`, but it imports a set of rare operators only if one of them is asked for. */
export const importTfliteOperators: ImportOperators = /* @__PURE__ */ importing(
  [common, own],
  [
    [
      "diagonalMatrix multinomial oneHot randomNormal randomUniform scatterNd setDiagonal sparseToDense updateSlice",
      () => import("./operators/sets/rare/scattering.ts"),
    ],
    ["fullyConnectedBlocks gatherBlocks matmulBlocks", () => import("./operators/sets/rare/blocks.ts")],
    ["nonzero topK unique", () => import("./operators/sets/rare/selecting.ts")],
    ["localResponseNormalize reduceWindow", () => import("./operators/sets/rare/neighbourhoods.ts")],
    ["bidirectionalLstm bidirectionalRnn lstm rnn svdf", () => import("./operators/sets/rare/recurrent.ts")],
    ["complexAbs imaginaryPart mfcc realPart rfft2d spectrogram", () => import("./operators/sets/rare/sound.ts")],
    [
      "decodeDetections maxPoolWithPlaces2d maxUnpool2d nonMaxSuppression softNonMaxSuppression",
      () => import("./operators/sets/rare/detection.ts"),
    ],
    [
      "embeddingLookup hashProjection hashtableLookup reduceSegments segmentSum skipGrams sparseEmbeddingLookup",
      () => import("./operators/sets/rare/lookup.ts"),
    ],
  ],
);
