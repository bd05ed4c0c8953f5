import { byteLength, bytesOf, elementCount, normalizeAxis, type Tensor, zeros } from "@kernlet/tensor-types";
import type { Banding } from "../operator/prepare.ts";

/** A band stays in the second-level cache between being copied in and being used. */
const BAND_BYTES = 2 ** 18;
/** Fewer positions would not fill a kernel's tiles. */
const LEAST_BAND = 32;

/** Copies `length` positions along an axis between tensors that are alike in their other sizes. */
function copyAlong(axis: number, length: number, from: Tensor, fromStart: number, to: Tensor, toStart: number): void {
  const [source, destination] = [bytesOf(from), bytesOf(to)];
  const unit = byteLength({ dtype: from.dtype, shape: from.shape.slice(axis + 1) });
  for (let slice = elementCount(from.shape.slice(0, axis)) - 1; slice >= 0; slice--) {
    const at = (slice * from.shape[axis] + fromStart) * unit;
    destination.set(source.subarray(at, at + length * unit), (slice * to.shape[axis] + toStart) * unit);
  }
}

/** The length of an input's bands, if it is so much larger than the other inputs that copying it is most of the work. */
export function bandLength(input: Tensor, { axis }: Banding, otherBytes: number): number | undefined {
  const bytes = byteLength(input);
  if (bytes < 8 * BAND_BYTES || otherBytes > BAND_BYTES || input.quantization?.axis !== undefined) return undefined;
  const length = Math.ceil((input.shape[axis] * BAND_BYTES) / bytes / LEAST_BAND) * LEAST_BAND;
  return length < input.shape[axis] ? length : undefined;
}

/** Runs `call` on bands of one length, and joins the results. A whole copy would go to main memory and back. */
export function inBands(input: Tensor, banding: Banding, length: number, call: (band: Tensor) => Tensor): Tensor {
  const { axis } = banding;
  const size = input.shape[axis];
  const shape = input.shape.with(axis, length);
  const spare = elementCount(shape.slice(0, axis)) > 1 && zeros(input.dtype, shape, input.quantization);
  const bandAt = (start: number): Tensor => {
    if (spare) copyAlong(axis, length, input, start, spare, 0);
    const [data, unit] = [input.data as Float32Array, input.data.length / size];
    return spare || ({ ...input, shape, data: data.subarray(start * unit, (start + length) * unit) } as Tensor);
  };
  let output: Tensor | undefined;
  for (let next = 0; next < size; next += length) {
    // The last band starts early, so that one kernel serves them all.
    const start = Math.min(next, size - length);
    const part = call(bandAt(start));
    const outputAxis = normalizeAxis(banding.outputAxis, part.shape.length);
    output ??= zeros(part.dtype, part.shape.with(outputAxis, size), part.quantization);
    copyAlong(outputAxis, length, part, 0, output, start);
  }
  return output as Tensor;
}
