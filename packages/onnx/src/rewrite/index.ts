// The patterns of several ONNX operators that are quicker as one.

export { convolveBeforeEnlarging } from "./convolve-before-enlarging.ts";
export { countInIntegers } from "./count-in-integers.ts";
export { findAttention, findCaches } from "./find-attention.ts";
export { findRotation } from "./find-rotation.ts";
export { findStandardizing } from "./find-standardizing.ts";
export { foldMargins } from "./fold-margins.ts";
export { foldScaling } from "./fold-scaling.ts";
export { convolveIntegers, multiplyIntegers } from "./integer-products.ts";
export { dequantizeApart, moveIntegers, simplifyQuantization } from "./keep-integers.ts";
export { multiplyUntransposed } from "./multiply-untransposed.ts";
export { normalizeGroups } from "./normalize-groups.ts";
export { phaseOfZero } from "./phase-of-zero.ts";
