import { tensor } from "@kernlet/tensor-types";
import { gatherRows } from "../kernels/gather.ts";
import { interpolate } from "../kernels/interpolate.ts";
import { invalidArgument, invalidShape, requireIntegers, requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement, REALS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { finish, resultType, toReal } from "../quantization/real.ts";
import { pin } from "../sizes/arithmetic.ts";
import { countOf, pinAll, showShape } from "../sizes/shapes.ts";
import { constantOf, type Operand } from "../trace/operand.ts";

/** Beyond this, float32 positions lose their fractions. */
const LARGEST_SIZE = 2 ** 22;

/** The options of resizing. */
export interface ResizeOptions extends OutputOptions {
  /** Makes the centres of the corner pixels coincide. */
  readonly alignCorners?: boolean;
  /** Makes the outer edges of the images coincide. */
  readonly halfPixelCenters?: boolean;
}

function requireResizable(input: Operand, size: readonly number[]): void {
  requireRank("the input", input, 4);
  requireIntegers("the size", size, 2, 1);
  if (Math.max(...size) > LARGEST_SIZE) throw invalidArgument(`a size may be at most ${LARGEST_SIZE}, got [${size}]`);
  if (pinAll(input.shape.slice(1, 3)).includes(0))
    throw invalidShape(`${showShape(input.shape)} has no pixels to resize`);
}

/** How many input pixels one output pixel spans. */
function stepOf(from: number, to: number, { alignCorners }: ResizeOptions): number {
  return Math.fround(alignCorners && to > 1 ? (from - 1) / (to - 1) : from / to);
}

/** Resizes `[batches, height, width, channels]` to a new height and width by linear interpolation. */
export const resizeBilinear = defineOpenOperator(
  "resizeBilinear",
  ["input", "size:ints"],
  (trace, [input, size], options: ResizeOptions) => {
    requireType("the input", input, ...REALS);
    requireResizable(input, size);
    const half = options.halfPixelCenters ? 0.5 : 0;
    // The width goes first, since the height is then interpolated over whole rows, which suits vectors best.
    const resized = [2, 1].reduce(
      (image, axis) => {
        const [from, length] = [pin(image.shape[axis]), size[axis - 1]];
        const step = stepOf(from, length, options);
        const positions = Float32Array.from({ length }, (_, at) => Math.fround((at + half) * step) - half);
        return from === length ? image : interpolate(trace, image, axis, positions);
      },
      toReal(trace, input),
    );
    return finish(trace, resized, resultType(input, options), undefined, { tiesUp: true });
  },
  { options: ["alignCorners", "halfPixelCenters"] },
);

/** Resizes `[batches, height, width, channels]` to a new height and width by repeating or leaving out pixels. */
export const resizeNearest = movement(
  "resizeNearest",
  ["input", "size:ints"],
  (trace, [input, size], options: ResizeOptions) => {
    requireResizable(input, size);
    const half = options.halfPixelCenters ? 0.5 : 0;
    const round = options.alignCorners ? Math.round : Math.floor;
    return [2, 1].reduce((image, axis) => {
      const { shape } = image;
      const [rows, length] = [pin(shape[axis]), size[axis - 1]];
      const step = stepOf(rows, length, options);
      const picks = Int32Array.from({ length }, (_, at) => Math.min(round(Math.fround((at + half) * step)), rows - 1));
      if (rows === length && picks.every((pick, at) => pick === at)) return image;
      const [outer, inner] = [shape.slice(0, axis), shape.slice(axis + 1)].map(countOf);
      const indices = constantOf(tensor("int32", [length], picks));
      return gatherRows(trace, image, indices, { batches: 1, outer, rows, inner }, shape.with(axis, length));
    }, input);
  },
  { options: ["alignCorners", "halfPixelCenters"] },
);
