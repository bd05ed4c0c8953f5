import { invalidArgument, requireIntegers } from "../operator/checks.ts";
import { greater, isFixed, minus, pin, plus, quotient, quotientUp, type Size, times } from "../sizes/arithmetic.ts";
import { pinAll } from "../sizes/shapes.ts";
import type { Slide } from "../trace/backend.ts";
import type { Edges } from "./pad.ts";

/**
 * `"same"` pads so that the output has `ceil(input / stride)` positions, with any odd one at the end, and `"sameLower"`
 * with it at the start. `"valid"` does not pad. Or give each axis's edges.
 */
export type Padding = "same" | "sameLower" | "valid" | readonly Edges<number>[];

/** How a window moves over the spatial axes, outermost first. */
export interface WindowOptions {
  /** `"valid"` by default. */
  readonly padding?: Padding;
  /** 1 along each axis by default. */
  readonly strides?: readonly number[];
  /** The distance between a window's taps: 1 along each axis by default. */
  readonly dilations?: readonly number[];
}

/** Keeps a kernel's index arithmetic far from overflowing. */
const LONGEST_REACH = 2 ** 24;

/** @param edges Without them, the padding is `"same"`. */
function reachOf(
  input: Size,
  span: number,
  stride: number,
  edges?: readonly number[],
): Pick<Slide, "output" | "before" | "after"> {
  const output = greater(0, quotientUp(edges ? plus(input, edges[0] + edges[1] - span + 1) : input, stride));
  const overhang = minus(plus(times(minus(output, 1), stride), span), input);
  // An open overhang goes up and down with the input, so it is never compared with anything.
  if (edges)
    return { output, before: edges[0], after: isFixed(overhang) ? Math.max(0, overhang - edges[0]) : edges[1] };
  if (!isFixed(overhang) && span <= 2) return { output, before: 0, after: span - 1 };
  const padding = span >= stride ? overhang : Math.max(0, pin(overhang));
  const before = quotient(padding, 2);
  return { output, before, after: minus(padding, before) };
}

/** Works out the output sizes and padding for a window of `taps` over spatial axes of `sizes`. */
export function slidesOf<S extends Size>(
  sizes: readonly S[],
  taps: readonly number[],
  options: WindowOptions,
): Slide<S>[] {
  const ones = sizes.map(() => 1);
  const { padding = "valid", strides = ones, dilations = ones } = options;
  requireIntegers("the window", taps, sizes.length, 1);
  requireIntegers("strides", strides, sizes.length, 1);
  requireIntegers("dilations", dilations, sizes.length, 1);
  if (Array.isArray(padding)) requireIntegers("padding", padding.flat(), 2 * sizes.length, 0);
  else if (!["same", "sameLower", "valid"].includes(padding as string))
    throw invalidArgument(`there is no padding "${padding}"`);
  // Kernels for an exact image size are the quicker ones. It is sequences whose length changes from run to run.
  if (sizes.filter((size) => !isFixed(size)).length > 1) pinAll(sizes);

  return sizes.map((input, axis) => {
    const [stride, dilation] = [strides[axis], dilations[axis]];
    const span = (taps[axis] - 1) * dilation + 1;
    const edges = typeof padding === "string" ? [0, 0] : padding[axis];
    if (Math.max(span, stride, dilation, ...edges) > LONGEST_REACH) {
      throw invalidArgument(`a window's span, stride and padding may be at most ${LONGEST_REACH}`);
    }
    const isSame = padding === "same" || padding === "sameLower";
    const { output, ...margins } = reachOf(input, span, stride, isSame ? undefined : edges);
    // Where the margins only bound an open overhang, they cannot change places.
    if (padding === "sameLower" && span <= 2 && stride > 1) pin(input);
    const { before, after } = padding === "sameLower" ? { before: margins.after, after: margins.before } : margins;
    return { input, taps: taps[axis], stride, dilation, output, before, after } as Slide<S>;
  });
}
