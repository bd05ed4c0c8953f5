import { fourier, LONGEST_TRANSFORM } from "../kernels/fourier.ts";
import { invalidArgument, requireIntegers, requireRank, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";

/**
 * The Fourier transform of real numbers over the last two axes, which are first cut or padded with zeros to
 * `lengths`, two powers of two. Gives complex64 of `[..., lengths[0], lengths[1] / 2 + 1]`.
 */
export const rfft2d = defineOperator("rfft2d", ["input", "lengths:ints"], (trace, [input, lengths]) => {
  requireType("the input", input, "float32");
  requireRank("the input", input, 2, Infinity);
  requireIntegers("the lengths", lengths, 2, 1);
  if (lengths.some((length) => length > LONGEST_TRANSFORM || length & (length - 1))) {
    throw invalidArgument(`the lengths must be powers of two up to ${LONGEST_TRANSFORM}, got [${lengths}]`);
  }
  const [height, width] = lengths;
  const axis = input.shape.length - 2;
  const rows = fourier(trace, input, axis + 1, width, (width >> 1) + 1);
  return height === 1 && input.shape[axis] === 1 ? rows : fourier(trace, rows, axis, height, height);
});
