// Lists of tensors that grow, that come from cutting a tensor, or that are joined into one. See also lists.ts.
import { KernletError, normalizeAxis } from "@kernlet/tensor-types";
import { sizesAsOperand } from "../kernels/sizes.ts";
import { underShape } from "../layout/moved.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidShape, requireRank, requireSizes } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { integersOf } from "../operator/signature.ts";
import {
  atLeast,
  equal,
  exampleOf,
  lesser,
  minus,
  pin,
  plus,
  quotientUp,
  type Size,
  times,
} from "../sizes/arithmetic.ts";
import { countOf, type Sizes, showShape } from "../sizes/shapes.ts";
import { constantValue, type Operand } from "../trace/operand.ts";
import { concat } from "./joining.ts";
import { transpose } from "./permuting.ts";

/** The options of {@link appendItem}. */
export interface AppendItemOptions {
  /** The items lie end to end along this axis of theirs. By default they are stacked along a new first one. */
  readonly axis?: number;
}

/** A list with one more item at its end. A list of no items is `[0, 0]`. */
export const appendItem = defineOpenOperator(
  "appendItem",
  ["list", "item"],
  (trace, [list, item], { axis }: AppendItemOptions) => {
    const added = axis === undefined ? underShape(item, [1, ...item.shape]) : item;
    return `${list.shape}` === "0,0" ? added : concat.on(trace, [list, added], { axis })[0];
  },
  { options: ["axis"] },
);

/** The options of {@link joinItems}. */
export interface JoinItemsOptions {
  /** An axis of the result. 0 by default. */
  readonly axis?: number;
  /** Whether that is a new axis. If not, the items lie end to end along it. */
  readonly stacks?: boolean;
}

/** Joins the items of a list of `[count, ...item]` along any axis. */
export const joinItems = defineOpenOperator(
  "joinItems",
  ["list"],
  (trace, [list], { axis = 0, stacks }: JoinItemsOptions) => {
    requireRank("the list", list, 1, Infinity);
    const others = [...list.shape.keys()].slice(1);
    const at = normalizeAxis(axis, others.length + (stacks ? 1 : 0));
    const [moved] = transpose.on(trace, list, others.toSpliced(at, 0, 0));
    return stacks ? moved : underShape(moved, moved.shape.toSpliced(at, 2, countOf(moved.shape.slice(at, at + 2))));
  },
  { options: ["axis", "stacks"] },
);

/** The options of {@link countParts}. */
export interface CountPartsOptions {
  /** 0 by default. */
  readonly axis?: number;
}

/** The options of {@link takePart}. */
export interface TakePartOptions extends CountPartsOptions {
  /** Where one number gives the size of all parts, that must be 1, and the axis goes. */
  readonly dropsAxis?: boolean;
}

function sizesIn(sizes: Operand): Sizes {
  return sizes.storage.follows?.elements ?? integersOf("the sizes", constantValue(sizes));
}

/** How many parts an axis is cut into. */
function countIn(length: Size, sizes: Sizes, isEven: boolean): Size {
  requireSizes("the sizes", sizes, sizes.length, isEven ? 1 : 0);
  if (isEven) return quotientUp(length, pin(sizes[0]));
  if (equal(sizes.reduce(plus, 0), length)) return sizes.length;
  throw invalidShape(`the sizes ${showShape(sizes)} do not add up to an axis of size ${exampleOf(length)}`);
}

/** Whether some sizes are one scalar, which holds for all parts but a shorter last one. */
function isEven({ shape }: Operand): boolean {
  return shape.length === 0;
}

/** How many parts {@link takePart} has to choose from, as an int64 scalar. */
export const countParts = defineOpenOperator(
  "countParts",
  ["input", "sizes:known"],
  (trace, [input, sizes], { axis = 0 }: CountPartsOptions) => {
    const length = input.shape[normalizeAxis(axis, input.shape.length)];
    return sizesAsOperand(trace, "int64", [], [countIn(length, sizesIn(sizes), isEven(sizes))]);
  },
  { options: ["axis"] },
);

/**
 * One of the parts into which `sizes` cut an axis. A scalar is the size of all parts but a shorter last one.
 * A negative index counts from the end.
 */
export const takePart = movement(
  "takePart",
  ["input", "sizes:known", "index:sizes"],
  (trace, [input, given, index], { axis = 0, dropsAxis }: TakePartOptions) => {
    requireSizes("the index", index, 1);
    const [at, sizes] = [normalizeAxis(axis, input.shape.length), sizesIn(given)];
    const count = countIn(input.shape[at], sizes, isEven(given));
    const part = atLeast(index[0], 0) ? index[0] : plus(index[0], count);
    if (!atLeast(part, 0) || atLeast(part, count)) {
      throw new KernletError("IndexOutOfRange", `index ${index} is outside a list of ${count} items`);
    }
    const start = isEven(given) ? times(part, sizes[0]) : sizes.slice(0, pin(part)).reduce(plus, 0);
    const size = isEven(given) ? lesser(sizes[0], minus(input.shape[at], start)) : sizes[pin(part)];
    const begin = input.shape.map((_, own) => (own === at ? start : 0));
    const block = copyBlock(trace, input, begin, input.shape.with(at, size));
    return dropsAxis && isEven(given) ? underShape(block, block.shape.toSpliced(at, 1)) : block;
  },
  { options: ["axis", "dropsAxis"] },
);
