import { tensor } from "@kernlet/tensor-types";
import type { Table } from "../format/flatbuffer.ts";
import { activation } from "./options.ts";
import type { InputSource, Rows, Source } from "./row.ts";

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

/** Operators that rearrange elements. */
export const movement: Rows = {
  // Sparse constants are already dense when they are read.
  DENSIFY: { operator: "identity" },
  RESHAPE: { operator: "reshape", options: 17, inputs: reshapeInputs },
  SQUEEZE: { operator: "squeeze", options: 30, attributes: (options) => ({ axes: options.numbers(0) }) },
  TRANSPOSE: { operator: "transpose" },
  CONCATENATION: {
    operator: "concat",
    options: 10,
    attributes: (options) => ({ axis: options.int32(0), activation: activation(options, 1) }),
  },
  PAD: { operator: "pad" },
  PADV2: { operator: "pad" },
  STRIDED_SLICE: {
    operator: "stridedSlice",
    options: 32,
    attributes: (options) => ({
      beginMask: options.int32(0),
      endMask: options.int32(1),
      ellipsisMask: options.int32(2),
      newAxisMask: options.int32(3),
      shrinkMask: options.int32(4),
      offset: options.bool(5),
    }),
  },
  DEPTH_TO_SPACE: { operator: "depthToSpace", options: 94, attributes: (options) => ({ blockSize: options.int32(0) }) },
};
