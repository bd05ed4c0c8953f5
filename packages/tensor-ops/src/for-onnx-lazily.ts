import { type ImportOperators, importing } from "./operator/registry-of.ts";
import * as common from "./operators/sets/common.ts";
import * as own from "./operators/sets/onnx.ts";

/** Like the entry `for-onnx`, but it imports a set of rare operators only if one of them is asked for. */
export const importOnnxOperators: ImportOperators = /* @__PURE__ */ importing(
  [common, own],
  [
    [
      "diagonalMatrix multinomial oneHot randomNormal randomUniform scatterNd setDiagonal sparseToDense updateSlice",
      () => import("./operators/sets/rare/scattering.ts"),
    ],
    ["addProjectionBias attention paddingMask rotaryEmbedding", () => import("./operators/sets/rare/attention.ts")],
    ["appendToCache spelledAttention spelledRotation", () => import("./operators/sets/rare/spelled-attention.ts")],
    ["fullyConnectedBlocks gatherBlocks matmulBlocks", () => import("./operators/sets/rare/blocks.ts")],
    ["nonzero topK unique", () => import("./operators/sets/rare/selecting.ts")],
    ["determinant plainMatmul triangle", () => import("./operators/sets/rare/matrices.ts")],
    ["appendItem countParts joinItems takePart", () => import("./operators/sets/rare/items.ts")],
    [
      "centre chooseQuantization dequantizeLinear integerConvolution integerMatmul integerTransposeConvolution quantizeLinear",
      () => import("./operators/sets/rare/integers.ts"),
    ],
    ["cosineWindow dft melWeights recurrentLayer stft", () => import("./operators/sets/rare/signals.ts")],
    [
      "addPatches affineGrid alignRegions deformedConvolution groupSlices maxPoolPositions maxPoolRegions maxUnpool sampleGrid suppressByClass topAlong",
      () => import("./operators/sets/rare/regions.ts"),
    ],
    [
      "concatStrings countGrams couplePairs findKeys formatNumbers matchPattern normalizeStrings parseNumbers splitStrings tokenize walkTrees",
      () => import("./operators/sets/rare/tables.ts"),
    ],
    [
      "bitwiseAnd bitwiseNot bitwiseOr cumulativeLogSumExp cumulativeProduct einsum hardmax pickClasses shiftBits",
      () => import("./operators/sets/rare/algebra.ts"),
    ],
  ],
);
