import { elementCount } from "@kernlet/tensor-types";
import { overlapAdd } from "../kernels/overlap-add.ts";
import { toChannelsFirst } from "../layout/channels.ts";
import { slidesOf, type WindowOptions } from "../layout/geometry.ts";
import { permute } from "../layout/permute.ts";
import { requireRank, requireShape, requireSizes, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { pin } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { reshaped } from "../trace/operand.ts";

/**
 * Lays the patches in `[batches, channels * taps, positions]` where a `window` would have taken them from an image of
 * `[batches, channels, ...size]`, and adds them where they overlap.
 */
export const addPatches = defineOpenOperator(
  "addPatches",
  ["input", "size:sizes", "window:ints"],
  (trace, [input, size, window], options: WindowOptions) => {
    requireType("the input", input, "float32");
    requireRank("the input", input, 3);
    requireSizes("the size", size, Math.min(Math.max(window.length, 1), 6), 0);
    const slides = slidesOf(size, window, options);
    const [[batches, depth], taps] = [input.shape, elementCount(window)];
    const [channels, positions] = [Math.floor(pin(depth) / taps), slides.map(({ output }) => output)];
    requireShape("the input", input, [batches, channels * taps, countOf(positions)]);
    const patches = permute(trace, reshaped(input, [batches, channels, taps, countOf(positions)]), [0, 3, 2, 1]);
    return toChannelsFirst(
      trace,
      overlapAdd(trace, reshaped(patches, [batches, ...positions, ...window, channels]), slides),
    );
  },
  { options: ["padding", "strides", "dilations"] },
);
