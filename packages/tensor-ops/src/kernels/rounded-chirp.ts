// The matrix of Bluestein's transform when all its angles are rounded to float32. That rounding, and not the rounding of
// sums, makes most of such a transform's error, so the errors repeat from frame to frame and from host to host.
import { deriveConstant, type Operand } from "../trace/operand.ts";

/** Up to this length, the errors stay below 1e-5 of the largest term. */
const LONGEST = 32;

const { fround } = Math;
const PI = fround(Math.PI);

/** A power of two needs no chirp. */
export function hasRoundedChirp(length: number): boolean {
  return length <= LONGEST && !Number.isInteger(Math.log2(length));
}

/** The angle by which a radix-2 transform of `size` points turns a point for a term: one twiddle for each set bit. */
function turn(size: number, term: number, point: number): number {
  let angle = 0;
  for (let bit = 1; bit <= point; bit *= 2) if (point & bit) angle -= fround((((term * bit) % size) * 2 * PI) / size);
  return angle;
}

/** The real and imaginary parts of a sum of complex numbers, whose sizes are 1 by default. */
function sumOf(angles: readonly number[], sizes?: readonly number[]): number[] {
  return [Math.cos, Math.sin].map((part) => angles.reduce((sum, angle, i) => sum + (sizes?.[i] ?? 1) * part(angle), 0));
}

/** `[length, 2 * kept]`: what each real sample adds to the real and the imaginary part of each term. */
export function roundedChirpMatrix(length: number, kept: number): Operand {
  return deriveConstant([], "rounded chirp", { dtype: "float32", shape: [length, 2 * kept] }, (matrix) => {
    const size = 2 ** Math.ceil(Math.log2(2 * length - 1));
    const chirp = (i: number): number => fround(fround(fround(PI * Math.abs(i)) * Math.abs(i)) / length);
    const lags = Array.from({ length: 2 * length - 1 }, (_, i) => i + 1 - length);
    const filter = Array.from({ length: size }, (_, bin) =>
      sumOf(lags.map((lag) => chirp(lag) + turn(size, bin, (size + lag) % size))),
    );
    const gains = filter.map(([real, imaginary]) => Math.hypot(real, imaginary) / size);
    const phases = filter.map(([real, imaginary]) => Math.atan2(imaginary, real));
    for (let sample = 0; sample < length; sample++) {
      for (let term = 0; term < kept; term++) {
        // The way back is a forward transform too, read from its end.
        const path = (phase: number, bin: number): number =>
          turn(size, bin, sample) - chirp(sample) + phase + turn(size, (size - term) % size, bin) - chirp(term);
        (matrix as Float32Array).set(sumOf(phases.map(path), gains), 2 * (sample * kept + term));
      }
    }
  });
}
