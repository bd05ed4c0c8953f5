import { invalidArgument, requireIntegers } from "../operator/checks.ts";
import type { Edges } from "./pad.ts";

/** `"same"` pads so that the output has `ceil(input / stride)` positions, `"valid"` not at all; or give each axis's edges. */
export type Padding = "same" | "valid" | readonly Edges[];

/** How a window moves over the spatial axes, outermost first. */
export interface WindowOptions {
  /** `"valid"` by default. */
  readonly padding?: Padding;
  /** 1 along each axis by default. */
  readonly strides?: readonly number[];
  /** The distance between a window's taps: 1 along each axis by default. */
  readonly dilations?: readonly number[];
}

/** One spatial axis: tap `t` of output `o` reads input `o * stride + t * dilation - before`. */
export interface Slide {
  readonly input: number;
  readonly output: number;
  readonly taps: number;
  readonly stride: number;
  readonly dilation: number;
  readonly before: number;
  /** How far the last window reaches past the input. */
  readonly after: number;
}

/** Keeps a kernel's index arithmetic far from overflowing. */
const LONGEST_REACH = 2 ** 24;

/** Works out the output sizes and padding for a window of `taps` over spatial axes of `sizes`. */
export function slidesOf(sizes: readonly number[], taps: readonly number[], options: WindowOptions): Slide[] {
  const ones = sizes.map(() => 1);
  const { padding = "valid", strides = ones, dilations = ones } = options;
  requireIntegers("the window", taps, sizes.length, 1);
  requireIntegers("strides", strides, sizes.length, 1);
  requireIntegers("dilations", dilations, sizes.length, 1);
  if (Array.isArray(padding)) requireIntegers("padding", padding.flat(), 2 * sizes.length, 0);
  else if (padding !== "same" && padding !== "valid") throw invalidArgument(`there is no padding "${padding}"`);

  return sizes.map((input, axis) => {
    const [stride, dilation] = [strides[axis], dilations[axis]];
    const span = (taps[axis] - 1) * dilation + 1;
    const edges = typeof padding === "string" ? [0, 0] : padding[axis];
    if (Math.max(span, stride, dilation, ...edges) > LONGEST_REACH) {
      throw invalidArgument(`a window's span, stride and padding may be at most ${LONGEST_REACH}`);
    }
    const positions = padding === "same" ? input : input + edges[0] + edges[1] - span + 1;
    const output = Math.max(0, Math.ceil(positions / stride));
    const overhang = (output - 1) * stride + span - input;
    const before = padding === "same" ? Math.max(0, Math.floor(overhang / 2)) : edges[0];
    return { input, output, taps: taps[axis], stride, dilation, before, after: Math.max(0, overhang - before) };
  });
}
