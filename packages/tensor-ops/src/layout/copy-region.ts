// Every weight of a model passes through here before the engine has optimised anything. So there is one small hot
// function, which mostly sees one kind of array, and moves as many bytes at a time as lie together.
import { PART_ELEMENTS, type ReadTensor, type TypedArray } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";

/** One dimension of a copy: its size, and its strides in the source and the result. */
export type Move<S extends Size = Size> = readonly [size: S, from: S, to: S];

/** A block of elements to copy, and where it starts in the source and the result. */
export interface Region<S extends Size = Size> {
  readonly moves: readonly Move<S>[];
  readonly from: S;
  readonly to: S;
}

type Numbers = Exclude<TypedArray, BigInt64Array | BigUint64Array>;

const ONCE: Move<number> = [1, 0, 0];

/** Each element becomes `(element ^ flip) - zeroPoint`. */
function copyPlane(
  result: Numbers,
  source: Numbers,
  from: number,
  to: number,
  outer: Move<number>,
  inner: Move<number>,
  flip: number,
  zeroPoint: number,
): void {
  const length = inner[0];
  const fromStride = inner[1];
  const toStride = inner[2];
  for (let line = 0; line < outer[0]; line++) {
    let i = from + line * outer[1];
    let j = to + line * outer[2];
    for (let left = length; left > 0; left--, i += fromStride, j += toStride)
      result[j] = (source[i] ^ flip) - zeroPoint;
  }
}

function copyElements(
  result: Numbers,
  source: Numbers,
  { moves, from, to }: Region<number>,
  flip: number,
  zeroPoint: number,
): void {
  // The longest dimension goes innermost, whatever its strides: the loops around it then cost next to nothing.
  const inner = moves.slice(-3).reduce((a, b) => (a[0] > b[0] ? a : b), ONCE);
  const others = moves.filter((move) => move !== inner);
  const outer = others.pop() ?? ONCE;
  const planes = others.reduce((count, [size]) => count * size, 1);
  for (let plane = 0; plane < planes; plane++) {
    let i = from;
    let j = to;
    for (let axis = others.length - 1, rest = plane; axis >= 0; rest = Math.floor(rest / others[axis--][0])) {
      i += (rest % others[axis][0]) * others[axis][1];
      j += (rest % others[axis][0]) * others[axis][2];
    }
    copyPlane(result, source, i, j, outer, inner, flip, zeroPoint);
  }
}

/** A region counted in runs of `run` elements, if it consists of those. */
function inRuns({ moves, from, to }: Region<number>, run: number): Region<number> | undefined {
  if (run === 1) return { moves, from, to };
  const [size, fromStride, toStride] = moves.at(-1) ?? ONCE;
  const outer = moves.slice(0, -1);
  const counts = [size, from, to, ...outer.flatMap((move) => move.slice(1))];
  if (fromStride !== 1 || toStride !== 1 || counts.some((count) => count % run !== 0)) return undefined;
  const scaled = outer.map(([count, a, b]): Move<number> => [count, a / run, b / run]);
  return { moves: size > run ? [...scaled, [size / run, 1, 1]] : scaled, from: from / run, to: to / run };
}

/** Copies a region of float32 or of narrow integers, and takes the zero point from the latter. */
export function copyRegion(result: TypedArray, source: TypedArray, region: Region<number>, zeroPoint: number): void {
  const bytes = source.BYTES_PER_ELEMENT;
  // Taking 128 from a byte flips its top bit.
  const movesBits = result.BYTES_PER_ELEMENT === bytes && (zeroPoint === 0 || (zeroPoint === 128 && bytes === 1));
  for (const Word of movesBits ? [Int32Array, Int16Array] : []) {
    const size = Word.BYTES_PER_ELEMENT;
    const words = size >= bytes && (result.byteOffset | source.byteOffset) % size === 0 && inRuns(region, size / bytes);
    if (!words) continue;
    const [to, from] = [result, source].map(
      ({ buffer, byteOffset, byteLength }) =>
        new Word(buffer as ArrayBuffer, byteOffset, Math.floor(byteLength / size)),
    );
    copyElements(to, from, words, zeroPoint && 0x80808080 | 0, 0);
    return;
  }
  copyElements(result as Numbers, source as Numbers, region, 0, zeroPoint);
}

/** Like {@link copyRegion}, from a source that is read a band at a time, along the dimension with the longest stride. */
export function copyInBands(
  result: TypedArray,
  readPart: NonNullable<ReadTensor["part"]>,
  region: Region<number>,
  zeroPoint: number,
): void {
  const outer = region.moves.reduce((a, b) => (Math.abs(b[1]) > Math.abs(a[1]) ? b : a), ONCE);
  const [count, fromStride, toStride] = outer;
  const step = Math.ceil(PART_ELEMENTS / (Math.abs(fromStride) || 1));
  for (let first = 0; first < count; first += step) {
    const band: Move<number> = [Math.min(step, count - first), fromStride, toStride];
    const moves = region.moves.map((move) => (move === outer ? band : move));
    const from = region.from + first * fromStride;
    const reach = (pick: (a: number, b: number) => number): number =>
      moves.reduce((at, [size, stride]) => at + pick(0, (size - 1) * stride), from);
    const [start, last] = [reach(Math.min), reach(Math.max)];
    const source = readPart(start, last + 1).data as TypedArray;
    copyRegion(result, source, { moves, from: from - start, to: region.to + first * toStride }, zeroPoint);
  }
}
