import { bytesOf, type Tensor, tensorFromBytes } from "@kernlet/tensor-types";
import type { BlockProduct } from "../../trace/backend.ts";
import { constantValue, deriveUnread, type FixedOperand, partsOf } from "../../trace/operand.ts";
import { type BlockLayout, columnWords, VECTORS, wordsIn } from "./layout.ts";

/** What is read at a time stays in the cache while it is spread out. */
const BAND_BYTES = 2 ** 19;

/** Makes the function that reads some rows of a constant matrix, and no more of its file where that can be done. */
function rowReader(matrix: FixedOperand): (from: number, to: number) => Tensor {
  const [part, width] = [partsOf(matrix), matrix.shape[1]];
  if (part) return (from, to) => part(from * width, to * width);
  const whole = constantValue(matrix);
  return (from, to) => ({ ...whole, data: (whole.data as Uint8Array).subarray(from * width, to * width) }) as Tensor;
}

function wordsOf(tensor: Tensor): Int32Array {
  return tensorFromBytes({ dtype: "int32", shape: [tensor.data.length / 4] }, bytesOf(tensor)).data;
}

/** Spreads one column's words over its spans, which start `stride` apart and hold them `width` apart. */
function spreadColumn(to: Int32Array, at: number, from: Int32Array, each: number, width: number, stride: number): void {
  for (let word = 0, start = at; word < from.length; start += stride) {
    for (let i = 0; i < each; i++) to[start + i * width] = from[word++];
  }
}

/** Where one column's blocks start, how many spans each has, and where those lie. */
type BlockPlaces = Readonly<Record<"first" | "each" | "at" | "stride" | "spans", number>>;

/** Writes `block * factor + offset` for each span. */
function spreadBlocks(to: Float32Array, from: Float32Array, places: BlockPlaces, factor: number, offset: number): void {
  const { first, each, at, stride, spans } = places;
  for (let span = 0; span < spans; span++) to[at + span * stride] = from[first + ((span / each) | 0)] * factor + offset;
}

/**
 * Lays weights out in the order in which a tile reads them: `[panel, span, word, column]`. A zero point is held as its
 * distance from the middle of the range, in units of that middle.
 */
export function packWeights(product: BlockProduct, layout: BlockLayout): FixedOperand {
  const { weights, scales, zeroPoints, blockSize } = product;
  const { bits, span, spans } = layout;
  const [[columns, bytes], blocks, middle] = [weights.shape, scales.shape[1], 2 ** (bits - 1)];
  const [width, each] = [VECTORS * layout.lanes, wordsIn(layout)];
  const stride = columnWords(layout) * width;
  const sources = zeroPoints ? [weights, scales, zeroPoints] : [weights, scales];
  const shape = [Math.ceil(columns / width), spans, stride];
  return deriveUnread(sources, JSON.stringify([layout, blockSize]), { dtype: "int32", shape }, (packed) => {
    const floats = new Float32Array(packed.buffer, packed.byteOffset, packed.length);
    const readers = sources.map(rowReader);
    const band = Math.ceil(BAND_BYTES / bytes);
    for (let first = 0; first < columns; first += band) {
      const last = Math.min(first + band, columns);
      const [own, ...parameters] = readers.map((read) => read(first, last));
      const [words, [factors, zeros]] = [wordsOf(own), parameters.map(({ data }) => data as Float32Array)];
      for (let column = first; column < last; column++) {
        const at = Math.floor(column / width) * spans * stride + (column % width);
        const start = ((column - first) * bytes) / 4;
        spreadColumn(packed as Int32Array, at, words.subarray(start, start + spans * each), each, width, stride);
        const place = {
          at: at + each * width,
          stride,
          spans,
          first: (column - first) * blocks,
          each: blockSize / span,
        };
        spreadBlocks(floats, factors, place, 1, 0);
        if (zeros) spreadBlocks(floats, zeros, { ...place, at: place.at + width }, 1 / middle, -1);
      }
    }
  });
}
