import type { TensorType } from "@kernlet/tensor-types";
import { checkIndices } from "../kernels/check.ts";
import { copyRun } from "../kernels/gather.ts";
import { filled, requireIndices } from "../kernels/scatter.ts";
import { copyOf } from "../layout/copy.ts";
import { movedType, requireSingle, zeroOf } from "../layout/moved.ts";
import { invalidShape, requireRank, requireSameType, requireShape, requireSizes } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import type { Size } from "../sizes/arithmetic.ts";
import { countOf, type Sizes, showShape } from "../sizes/shapes.ts";
import { indexOf, parallelRows } from "../trace/loops.ts";
import { checkSizes, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { denseOf } from "../trace/views.ts";

// A list is one tensor `[count, ...item]`. Until the shape of its items is known, it is `[count, 0]`.

function isUnshaped({ shape }: Operand): boolean {
  return shape.length === 2 && shape[1] === 0;
}

function isShaped(item: Sizes | undefined): item is Sizes {
  return item !== undefined && !item.includes(-1);
}

function zeroList(trace: Trace, type: Omit<TensorType, "shape">, count: Size, item: Sizes): Operand {
  const list = movedType({ ...type, shape: [] }, [count, ...checkSizes(item)]);
  return filled(trace, list, zeroOf(list));
}

/**
 * A list of `count` items of the type in `output`, or of float32: zeros of `[count, ...itemShape]`. If `itemShape` is
 * left out or holds -1, the list is `[count, 0]`, and the first {@link setItem} gives the items their shape.
 */
export const reserveList = defineOpenOperator(
  "reserveList",
  ["count:sizes", "itemShape:sizes?"],
  (trace, [count, itemShape], { output = { dtype: "float32" } }: OutputOptions) => {
    requireSizes("the count", count, 1, 0);
    return zeroList(trace, output, count[0], isShaped(itemShape) ? itemShape : [0]);
  },
);

/** The list with `item` at `index`, which must lie within it. All items of a list have one shape. */
export const setItem = defineOpenOperator("setItem", ["list", "index", "item"], (trace, [list, index, item]) => {
  requireRank("the list", list, 1, Infinity);
  requireSameType([list, item]);
  requireIndices("the index", index);
  requireSingle("the index", index);
  const [count, ...itemShape] = list.shape;
  if (!isUnshaped(list)) requireShape("the item, like the others of its list,", item, itemShape);
  checkIndices(trace, index, count, "index {} is outside a list of {} items");
  // Always one map and then one kernel on the same operand, so that a loop can drop the copy and write in place.
  const output = isUnshaped(list) ? zeroList(trace, list, count, item.shape) : copyOf(trace, denseOf(list));
  const length = countOf(item.shape);
  trace.kernel({
    name: "setItem",
    inputs: [index, item],
    outputs: [output],
    build(k, [place, source, result]) {
      parallelRows(k, trace.target, undefined, length, (_, inPieces) =>
        copyRun(k, trace.target, [source, 0], [result, place.load(0).to("i32").mul(indexOf(length))], length, inPieces),
      );
    },
  });
  return output;
});

/** A list as a plain tensor. That is the list itself, unless its items have no shape yet: then zeros of `itemShape`. */
export const stackList = defineOpenOperator("stackList", ["list", "itemShape:sizes?"], (trace, [list, itemShape]) => {
  requireRank("the list", list, 1, Infinity);
  if (!isUnshaped(list)) return list;
  if (isShaped(itemShape)) return zeroList(trace, list, list.shape[0], itemShape);
  const given = itemShape ? `, and ${showShape(itemShape)} leaves it open` : "";
  throw invalidShape(`the list is read before an item gives it a shape${given}`);
});
