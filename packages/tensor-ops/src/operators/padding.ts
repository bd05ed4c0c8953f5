import { formatShape, stridesOf } from "@kernlet/tensor-types";
import { gatherRuns } from "../kernels/gather.ts";
import { filled } from "../kernels/scatter.ts";
import { mapViews } from "../layout/copy.ts";
import { movedType, requireSingle, zeroOf } from "../layout/moved.ts";
import { asTheyLie } from "../layout/order.ts";
import { type Edges, padWith } from "../layout/pad.ts";
import { invalidArgument, requireIntegers, requireSameType, requireSizes } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import type { Size } from "../sizes/arithmetic.ts";
import { pinAll } from "../sizes/shapes.ts";
import { offsetOf } from "../trace/loops.ts";
import type { Operand } from "../trace/operand.ts";
import { viewOf } from "../trace/views.ts";

function edgesOf<S extends Size>({ shape }: Operand, paddings: readonly S[]): Edges<S>[] {
  requireSizes("the paddings", paddings, 2 * shape.length, 0);
  return shape.map((_, axis) => [paddings[2 * axis], paddings[2 * axis + 1]]);
}

function fillerOf(input: Operand, value: Operand | undefined): Operand | number {
  if (!value) return zeroOf(input);
  requireSameType([input, value]);
  requireSingle("the value", value);
  return value;
}

/** Surrounds a tensor with `value`, or with zero. `paddings` holds the amounts before and after each axis in turn. */
export const pad = movement("pad", ["input", "paddings:sizes", "value?"], (trace, [input, paddings, value]) => {
  const [edges, filler] = [edgesOf(input, paddings), fillerOf(input, value)];
  return asTheyLie(trace, [input], ([moved], order) =>
    padWith(trace, moved, order?.map((axis) => edges[axis]) ?? edges, filler),
  );
});

/** The options of {@link mirrorPad}. */
export interface MirrorPadOptions {
  /** Repeats the element at the edge too, so that `a b c` goes on as `c b a` and not as `b a`. */
  readonly symmetric?: boolean;
}

/** Surrounds a tensor with its own mirror image. `paddings` holds the amounts before and after each axis in turn. */
export const mirrorPad = defineOperator(
  "mirrorPad",
  ["input", "paddings:ints"],
  (trace, [input, paddings], { symmetric }: MirrorPadOptions) => {
    const edges = edgesOf(input, paddings);
    const skipped = symmetric ? 0 : 1;
    if (paddings.some((amount, i) => amount > Math.max(0, input.shape[i >> 1] - skipped))) {
      throw invalidArgument(`the paddings [${paddings}] are wider than a mirror image of ${formatShape(input.shape)}`);
    }
    const shape = edges.map(([before, after], axis) => before + input.shape[axis] + after);
    const outer = shape.slice(0, edges.findLastIndex(([before, after]) => before + after > 0) + 1);
    if (outer.length === 0) return input;
    return gatherRuns(trace, [input], outer, shape, (coordinates) => {
      const mirrored = coordinates.map((padded, axis) => {
        const size = input.shape[axis];
        const at = padded.sub(edges[axis][0]);
        const beyond = at.sub(size);
        const inside = beyond.lt(0).select(at, beyond.neg().add(size - 1 - skipped));
        return at.lt(0).select(at.not().add(skipped), inside);
      });
      return offsetOf(mirrored, stridesOf(input.shape));
    });
  },
  { options: ["symmetric"] },
);

/** Moves the elements `dilations[i]` apart along each axis `i`, with `value` or zero between them. */
export const dilate = movement("dilate", ["input", "dilations:ints", "value?"], (trace, [input, dilations, value]) => {
  requireIntegers("the dilations", dilations, input.shape.length, 1);
  const shape = pinAll(input.shape).map((size, axis) => size && (size - 1) * dilations[axis] + 1);
  const output = filled(trace, movedType(input, shape), fillerOf(input, value));
  const strides = stridesOf(shape).map((stride, axis) => stride * dilations[axis]);
  mapViews(trace, input.shape, [viewOf(input)], viewOf(output, strides));
  return output;
});
