import { elementCount, type Quantization, type Shape } from "@kernlet/tensor-types";
import { CHUNK_LENGTH, type ChunkMapper, staging } from "./chunks.ts";

/** Below this many elements, a loop costs less than a call to `fill`. */
const SHORTEST_FILL = 32;

/** Maps a whole tensor, with each element's scale and zero point staged beside it. */
export function mapByChannel(map: ChunkMapper, shape: Shape, quantization: Quantization): void {
  const { scales, zeroPoints } = staging();
  const { axis } = quantization;
  const scale = axis === undefined ? [quantization.scale] : quantization.scale;
  const zeroPoint = axis === undefined ? [quantization.zeroPoint] : quantization.zeroPoint;
  const length = elementCount(shape);
  const runLength = axis === undefined ? length : elementCount(shape.slice(axis + 1));

  function stage(start: number, count: number): void {
    let channel = Math.floor(start / runLength) % scale.length;
    for (let at = 0, runEnd = runLength - (start % runLength); at < count; runEnd += runLength) {
      const end = Math.min(runEnd, count);
      if (end - at >= SHORTEST_FILL) {
        scales.fill(scale[channel], at, end);
        zeroPoints.fill(zeroPoint[channel], at, end);
        at = end;
      }
      for (; at < end; at++) {
        scales[at] = scale[channel];
        zeroPoints[at] = zeroPoint[channel];
      }
      if (++channel === scale.length) channel = 0;
    }
  }

  // Where the parameters repeat within a chunk, chunks of whole periods can all use those of the first.
  const period = scale.length === 1 ? 1 : scale.length * runLength;
  const repeats = period <= CHUNK_LENGTH;
  const step = repeats ? CHUNK_LENGTH - (CHUNK_LENGTH % period) : CHUNK_LENGTH;
  for (let start = 0; start < length; start += step) {
    const end = Math.min(start + step, length);
    if (start === 0 || !repeats) stage(start, end - start);
    map(start, end);
  }
}
