import { zeros } from "@kernlet/tensor-types";
import { invalid } from "../errors.ts";

/** The first `floor(length / 2) + 1` terms of a real signal's spectrum, which decide the rest. */
export interface Spectrum<Values extends ArrayLike<number> = Float32Array> {
  readonly real: Values;
  readonly imaginary: Values;
}

/** The Fourier transform of real signals of one length, scaled as NumPy's `rfft` and `irfft` are. Each result is new. */
export interface RealFft {
  forward(samples: ArrayLike<number>): Spectrum;
  inverse(spectrum: Spectrum<ArrayLike<number>>): Float32Array;
}

/** The limit of the `dft` operator. */
const LONGEST = 2 ** 22;

function checkLength(name: string, values: ArrayLike<number> | undefined, length: number): void {
  if (values?.length !== length) throw invalid(`${name} must be ${length} numbers, got ${values?.length ?? "no list"}`);
}

/** Loads the transform for signals of any one `length`. Each direction generates its kernels in its first call. */
export async function realFft(length: number): Promise<RealFft> {
  if (!(Number.isInteger(length) && length > 0 && length <= LONGEST))
    throw invalid(`length must be a whole number from 1 to ${LONGEST}, got ${length}`);
  const { dft } = await import("./dft.ts");
  const terms = (length >> 1) + 1;
  const [signal, pairs] = [zeros("float32", [length, 1]), zeros("float32", [terms, 2])];
  return {
    forward(samples) {
      checkLength("the samples", samples, length);
      signal.data.set(samples);
      const data = dft(signal, { oneSided: true }).data as Float32Array;
      const [real, imaginary] = [new Float32Array(terms), new Float32Array(terms)];
      for (let i = 0; i < terms; i++) {
        real[i] = data[2 * i];
        imaginary[i] = data[2 * i + 1];
      }
      return { real, imaginary };
    },
    inverse(spectrum) {
      for (const part of ["real", "imaginary"] as const) checkLength(part, spectrum?.[part], terms);
      const { data } = pairs;
      for (let i = 0; i < terms; i++) {
        data[2 * i] = spectrum.real[i];
        data[2 * i + 1] = spectrum.imaginary[i];
      }
      return dft(pairs, length, { oneSided: true, inverse: true }).data as Float32Array;
    },
  };
}
