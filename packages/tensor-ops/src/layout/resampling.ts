// Which input positions make up each position of a resized axis. Places are worked out in float32, step by step,
// because other engines do so and a nearest neighbour depends on the last bit.

const { fround, floor, ceil, abs, min, max } = Math;

/** One axis that is resized. */
export interface Stretch {
  readonly from: number;
  readonly to: number;
  /** About `to / from`. */
  readonly scale: number;
  /** The part of the input that `"crop"` takes, from 0 to 1. */
  readonly start: number;
  readonly end: number;
}

function halfPixel(at: number, { scale }: Stretch): number {
  return fround(fround((at + 0.5) / scale) - 0.5);
}

/** Where a position of the result lies in the input. */
export const PLACEMENTS = {
  halfPixel,
  halfPixelOrFirst: (at, axis) => (axis.to > 1 ? halfPixel(at, axis) : 0),
  halfPixelCentred: (at, { from, to, scale }) =>
    fround(fround((from / 2) * (1 - fround(to / fround(scale * from)))) + (at + 0.5) / scale - 0.5),
  halfPixelUnshifted: (at, { scale }) => fround((at + 0.5) / scale),
  origin: (at, { scale }) => fround(at / scale),
  corners: (at, { from, to }) => (to > 1 ? fround(fround(at * (from - 1)) / (to - 1)) : 0),
  crop(at, { from, to, start, end }) {
    if (to === 1) return fround(0.5 * fround(start + end) * (from - 1));
    const along = fround(fround(at * fround(end - start)) * (from - 1));
    return fround(fround(start * (from - 1)) + fround(along / (to - 1)));
  },
} satisfies Record<string, (at: number, axis: Stretch) => number>;

/** Which neighbour of a place is the nearest. */
export const ROUNDINGS = {
  halfDown: (place) => ceil(place - 0.5),
  halfUp: (place) => floor(place + 0.5),
  down: floor,
  up: ceil,
  upIfShrinking: (place, scale) => (scale < 1 ? ceil : floor)(place),
} satisfies Record<string, (place: number, scale: number) => number>;

/** How neighbours are weighted. */
export interface FilterOptions {
  /** `"nearest"` by default. */
  readonly mode?: "nearest" | "linear" | "cubic";
  /** The slope of the cubic at a distance of 1. -0.75 by default. */
  readonly cubicSlope?: number;
  /** Widens the filter along an axis that shrinks, so that every input position counts. */
  readonly antialias?: boolean;
  /** Leaves out neighbours beyond the edges. By default they repeat the edge. */
  readonly excludeOutside?: boolean;
}

/** For each position of the result, `taps` positions of the input and their weights. */
export interface Blend {
  readonly taps: number;
  readonly picks: Int32Array;
  readonly weights: Float32Array;
}

/** Keys' cubic convolution kernel, at a distance below 2. */
function cubic(x: number, slope: number): number {
  return x <= 1 ? ((slope + 2) * x - slope - 3) * x * x + 1 : slope * (x - 1) * (x - 2) ** 2;
}

export function clampedTo(size: number, position: number): number {
  return min(max(position, 0), size - 1);
}

/** The linear or cubic interpolation at some places. */
export function blendAt(places: Float32Array, { from, scale }: Stretch, options: FilterOptions): Blend {
  const { mode, cubicSlope = -0.75, antialias, excludeOutside } = options;
  const [radius, narrowing] = [mode === "cubic" ? 2 : 1, antialias ? min(scale, 1) : 1];
  const taps = 2 * ceil(radius / narrowing);
  const [picks, weights] = [new Int32Array(places.length * taps), new Float32Array(places.length * taps)];
  places.forEach((place, at) => {
    let total = 0;
    for (let tap = 0; tap < taps; tap++) {
      const position = floor(place) + 1 - taps / 2 + tap;
      const [pick, distance] = [clampedTo(from, position), abs(position - place) * narrowing];
      const counts = distance < radius && (pick === position || !excludeOutside);
      const weight = !counts ? 0 : mode === "cubic" ? cubic(distance, cubicSlope) : 1 - distance;
      picks[at * taps + tap] = pick;
      weights[at * taps + tap] = weight;
      total += weight;
    }
    for (let tap = 0; tap < taps; tap++) weights[at * taps + tap] /= total || 1;
  });
  return { taps, picks, weights };
}
