import { graphLimits, type Value } from "@kernlet/graph";
import { type Tensor, tensor } from "@kernlet/tensor-types";
import type { Table } from "../format/flatbuffer.ts";
import type { InputSource, NodeRow, Source } from "./row.ts";

type Masks = Record<`${"begin" | "end" | "ellipsis" | "newAxis" | "shrink"}Mask`, number> & { offset: boolean };

/** A bound that lies past the end of any axis. */
const FAR = 2 ** 31 - 1;

function masks(options: Table): Masks {
  return {
    beginMask: options.int32(0),
    endMask: options.int32(1),
    ellipsisMask: options.int32(2),
    newAxisMask: options.int32(3),
    shrinkMask: options.int32(4),
    offset: options.bool(5),
  };
}

/** The numbers of a constant that has at most one for each axis. */
function entriesOf(value: Value | undefined): Int32Array | undefined {
  const fits = value?.dtype === "int32" && value.shape.length === 1 && value.shape[0] <= graphLimits.rank;
  return fits ? (value.read?.().data as Int32Array | undefined) : undefined;
}

/** The inputs of `sliceAxes`, if the slice keeps its axes and each mask can be written into constant bounds. */
function plainInputs(options: Table, { inputs }: Source): InputSource[] | undefined {
  const { beginMask, endMask, ellipsisMask, newAxisMask, shrinkMask, offset } = masks(options);
  if (ellipsisMask || newAxisMask || shrinkMask || offset) return undefined;
  const bounds = (position: number, mask: number, far: number): number | Tensor | undefined => {
    if (mask === 0) return position;
    const [given, steps] = [entriesOf(inputs[position]), entriesOf(inputs[3])];
    if (!given || given.length !== steps?.length) return undefined;
    const unmasked = given.map((at, axis) => ((mask >> axis) & 1 ? far * Math.sign(steps[axis]) : at));
    return tensor("int32", [given.length], unmasked);
  };
  const [starts, ends] = [bounds(1, beginMask, -FAR), bounds(2, endMask, FAR)];
  return starts && ends ? [0, starts, ends, undefined, 3] : undefined;
}

export const stridedSlice: NodeRow = {
  operator: "stridedSlice",
  options: 32,
  attributes: masks,
  preferred: { operator: "sliceAxes", inputs: plainInputs },
};
