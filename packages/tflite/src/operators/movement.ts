import type { Attributes } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import type { Table } from "../format/flatbuffer.ts";
import { activation, choice } from "./options.ts";
import type { InputSource, Rows, Source } from "./row.ts";
import { stridedSlice } from "./strided-slice.ts";

/** TensorFlow Lite takes the new shape from the second input if that is an int32 vector, and else from the options. */
function reshapeInputs(options: Table, { inputs }: Source): InputSource[] {
  const given = inputs[1];
  // A computed vector may be declared without a shape.
  if (given?.dtype === "int32" && given.shape.length <= 1 && (given.shape.length === 1 || !given.read)) return [0, 1];
  const sizes = options.numbers(0);
  // Old files write a scalar's shape as [0].
  const shape = sizes.length === 1 && sizes[0] === 0 ? [] : sizes;
  return [0, tensor("int32", [shape.length], Int32Array.from(shape))];
}

function blockSize(options: Table): Attributes {
  return { blockSize: options.int32(0) };
}

/** The options state a count too, but only that of the outputs is bounded by the size of the file. */
function partCount(_: Table, { outputs }: Source): Attributes {
  return { count: outputs.length };
}

/** Operators that rearrange elements, or make tensors from shapes. */
export const movement: Rows = {
  // Sparse constants are already dense when they are read.
  DENSIFY: { operator: "identity" },
  "custom:FlexIdentity": { operator: "identity" },
  RESHAPE: { operator: "reshape", options: 17, inputs: reshapeInputs },
  SQUEEZE: { operator: "squeeze", options: 30, attributes: (options) => ({ axes: options.numbers(0) }) },
  EXPAND_DIMS: { operator: "expandDims" },
  TRANSPOSE: { operator: "transpose" },
  CONCATENATION: {
    operator: "concat",
    options: 10,
    attributes: (options) => ({ axis: options.int32(0), activation: activation(options, 1) }),
  },
  PACK: { operator: "stack", options: 59, attributes: (options) => ({ axis: options.int32(1) }) },
  UNPACK: {
    operator: "unstack",
    options: 64,
    attributes: (options, { outputs }) => ({ axis: options.int32(1), count: outputs.length }),
  },
  SPLIT: { operator: "split", inputs: () => [1, 0], attributes: partCount },
  SPLIT_V: { operator: "split", inputs: () => [0, 2, 1], attributes: partCount },
  PAD: { operator: "pad" },
  PADV2: { operator: "pad" },
  MIRROR_PAD: {
    operator: "mirrorPad",
    options: 77,
    attributes: (options) => ({ symmetric: choice("mirror mode", options.byte(0), [false, true]) }),
  },
  DILATE: { operator: "dilate" },
  STRIDED_SLICE: stridedSlice,
  SLICE: { operator: "slice" },
  DEPTH_TO_SPACE: { operator: "depthToSpace", options: 94, attributes: blockSize },
  SPACE_TO_DEPTH: { operator: "spaceToDepth", options: 19, attributes: blockSize },
  SPACE_TO_BATCH_ND: { operator: "spaceToBatch" },
  BATCH_TO_SPACE_ND: { operator: "batchToSpace" },
  REVERSE_V2: { operator: "reverse" },
  REVERSE_SEQUENCE: {
    operator: "reverseSequence",
    options: 87,
    attributes: (options) => ({ axis: options.int32(0), batchAxis: options.int32(1) }),
  },
  MATRIX_DIAG: { operator: "diagonalMatrix" },
  MATRIX_SET_DIAG: { operator: "setDiagonal" },
  TILE: { operator: "tile" },
  BROADCAST_TO: { operator: "broadcastTo" },
  FILL: { operator: "fill" },
  ZEROS_LIKE: { operator: "zerosLike" },
  RANGE: { operator: "range" },
  SHAPE: { operator: "shapeOf" },
  RANK: { operator: "rankOf" },
  BROADCAST_ARGS: { operator: "broadcastShape" },
};
