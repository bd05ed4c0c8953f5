// Reading an image whose channels are last at places that come from data. No place leads outside the image.
import { constant, type KernelBuffer, polynomial, type Value } from "@kernlet/kerngen";
import { invalidShape, requireType } from "../operator/checks.ts";
import { pinAll, showShape } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";

/** A position along an axis, or in a whole image, and how much it counts. */
export interface Tap {
  readonly at: Value;
  readonly weight: Value;
}

/** The weights of Keys' cubic with a slope of -0.75, as polynomials in how far a place is past the second tap. */
const CUBIC = [
  [0, -0.75, 1.5, -0.75],
  [1, 0, -2.25, 1.25],
  [0, 0.75, 1.5, -1.25],
  [0, 0, -0.75, 0.75],
];

function around(place: Value, weightsAt: (fraction: Value) => Value[]): Tap[] {
  // Far places must not wrap around as integers.
  const below = place
    .floor()
    .max(-(2 ** 30))
    .min(2 ** 30)
    .to("i32");
  return weightsAt(place.sub(place.floor())).map((weight, i, { length }) => ({
    at: below.add(i + 1 - length / 2),
    weight,
  }));
}

/** The taps for a place along an axis. */
export const INTERPOLATIONS = {
  nearest: (place) => [{ at: place.round().to("i32"), weight: constant("f32", 1) }],
  linear: (place) => around(place, (fraction) => [fraction.neg().add(1), fraction]),
  cubic: (place) => around(place, (fraction) => CUBIC.map((terms) => polynomial(fraction, terms))),
} satisfies Record<string, (place: Value) => Tap[]>;

/** What a tap beyond the edges of an axis reads. `"reflect"` mirrors at the outer edges, `"mirror"` at the last pixels. */
const BORDERS = {
  zeros: ({ at, weight }, size) => ({ at, weight: at.ge(0).and(at.lt(size)).select(weight, 0) }),
  edge: (tap) => tap,
  reflect({ at, weight }, size) {
    const phase = at.max(at.not()).rem(2 * size);
    return { at: phase.min(phase.not().add(2 * size)), weight };
  },
  mirror({ at, weight }, size) {
    const phase = at.abs().rem(2 * size - 2);
    return { at: phase.min(phase.neg().add(2 * size - 2)), weight };
  },
} satisfies Record<string, (tap: Tap, size: number) => Tap>;

/** Checks a stack of images to read from, and gives the sizes and the channels of one. */
export function pinnedImage(images: Operand): number[] {
  requireType("the input", images, "float32");
  const sizes = pinAll(images.shape.slice(1));
  if (sizes.slice(0, -1).includes(0)) throw invalidShape(`${showShape(images.shape)} has no pixels to read`);
  return sizes;
}

/**
 * The taps of a point, as elements of a stack of images.
 * @param first The image, and a weight for all taps.
 * @param axes The taps along each axis.
 * @param sizes An image's, from {@link pinnedImage}.
 */
export function tapsOfPoint(
  first: Tap,
  axes: readonly (readonly Tap[])[],
  sizes: readonly number[],
  border: keyof typeof BORDERS,
): Tap[] {
  const pixels = axes.reduce(
    (outer, given, axis) => {
      const size = sizes[axis];
      const taps = given.map((tap) => BORDERS[border](tap, size));
      return outer.flatMap((a) =>
        taps.map((b) => ({ at: a.at.mul(size).add(b.at.max(0).min(size - 1)), weight: a.weight.mul(b.weight) })),
      );
    },
    [first],
  );
  return pixels.map(({ at, weight }) => ({ at: at.mul(sizes[axes.length]), weight }));
}

/** What each tap gives for `count` channels from `channel` on. One without weight gives 0 whatever it holds. */
export function readTaps(
  image: KernelBuffer,
  taps: readonly Tap[],
  channel: Value,
  lanes: number,
  count: number,
): Value[] {
  return taps.map(({ at, weight }) =>
    weight.eq(0).select(0, image.load(at.add(channel), lanes, { count }).mul(weight)),
  );
}
