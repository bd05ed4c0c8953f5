import { constant, type Value } from "@kernlet/kerngen";
import { complexOf, partsOf } from "../formulas/complex-parts.ts";
import { map } from "../layout/map.ts";
import { copyBlock } from "../layout/slice.ts";
import { pin } from "../sizes/arithmetic.ts";
import { deriveConstant, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { fourier, radicesOf } from "./fourier.ts";

/** The products of real or complex numbers and complex ones, times a factor. */
function multiplied(trace: Trace, left: Operand, right: Operand, factor = 1): Operand {
  return map(trace, [left, right], right, (x, y) => {
    const [a, b]: readonly Value[] = left.dtype === "float32" ? [x, constant("f32", 0)] : partsOf(x);
    const [c, d] = partsOf(y).map((part) => part.mul(factor));
    return complexOf(a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c)));
  });
}

/**
 * {@link fourier} for any length. One with a large prime factor is done as Bluestein did, as a convolution with a
 * chirp, by transforms whose length is a power of two.
 */
export function anyFourier(
  trace: Trace,
  input: Operand,
  axis: number,
  length: number,
  kept: number,
  isInverse = false,
): Operand {
  if (radicesOf(length)) return fourier(trace, input, axis, length, kept, isInverse);
  const padded = 2 ** Math.ceil(Math.log2(length + kept));
  const given = Math.min(pin(input.shape[axis]), length);
  /** Positions from `wrap` on count from the end. */
  const chirp = (count: number, sign: number, wrap = count): Operand => {
    const shape = input.shape.slice(axis).fill(1).with(0, count) as number[];
    return deriveConstant([], "chirp", { dtype: "complex64", shape }, (table) => {
      for (let i = 0; i < count; i++) {
        const angle = (Math.PI * ((i < wrap ? i : count - i) ** 2 % (2 * length))) / length;
        table[2 * i] = Math.cos(angle);
        table[2 * i + 1] = Math.sin(isInverse ? -sign * angle : sign * angle);
      }
    });
  };
  const signal = copyBlock(trace, input, [], input.shape.with(axis, given));
  const spectrum = fourier(trace, multiplied(trace, signal, chirp(given, -1)), axis, padded, padded);
  const product = multiplied(trace, spectrum, fourier(trace, chirp(padded, 1, kept), 0, padded, padded));
  return multiplied(
    trace,
    fourier(trace, product, axis, padded, kept, true),
    chirp(kept, -1),
    isInverse ? 1 / length : 1,
  );
}
