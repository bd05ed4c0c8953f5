// Every table of rows.

export { batchNormalization } from "./batch-normalization.ts";
export { constants } from "./constants.ts";
export { control } from "./control.ts";
export { convolution } from "./convolution.ts";
export { elementwise } from "./elementwise.ts";
export { indexing } from "./indexing.ts";
export { matrices } from "./matrices.ts";
export { movement } from "./movement.ts";
export { recurrent } from "./recurrent.ts";
export { pooling } from "./pooling.ts";
export { reduction } from "./reduction.ts";
export { resizing } from "./resizing.ts";
