// The tables of rows that neural networks mostly keep to.

export { activations } from "./activations.ts";
export { attention } from "./attention.ts";
export { batchNormalization } from "./batch-normalization.ts";
export { casts } from "./casts.ts";
export { codedWeights } from "./coded-weights.ts";
export { constants } from "./constants.ts";
export { control } from "./control.ts";
export { convolution } from "./convolution.ts";
export { elementwise } from "./elementwise.ts";
export { indexing } from "./indexing.ts";
export { matrices } from "./matrices.ts";
export { movement } from "./movement.ts";
export { normalization } from "./normalization.ts";
export { pooling } from "./pooling.ts";
export { quantization } from "./quantization.ts";
export { quantizedOperators } from "./quantized-operators.ts";
export { random } from "./random.ts";
export { recurrent } from "./recurrent.ts";
export { reduction } from "./reduction.ts";
export { resizing } from "./resizing.ts";
export { sequences } from "./sequences.ts";
export { signals } from "./signals.ts";
