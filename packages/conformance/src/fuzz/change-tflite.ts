import { edgeFloat, edgeValue } from "./edge-values.ts";
import type { Random } from "./random.ts";

function placeFor(width: number, view: DataView, random: Random): number {
  return width * random.below(Math.floor(view.byteLength / width));
}

function placesOf(view: DataView, wanted: (word: number) => boolean): number[] {
  const places = Array.from({ length: view.byteLength >> 2 }, (_, i) => 4 * i);
  return places.filter((at) => wanted(view.getInt32(at, true)));
}

/** Sizes, axes, indices and options are small words. */
function smallWord(view: DataView, random: Random): number {
  return random.pick(placesOf(view, (word) => word >= -4 && word < 20)) ?? 0;
}

type Mutation = (view: DataView, random: Random) => void;

const flipBit: Mutation = (view, random) => {
  const at = placeFor(1, view, random);
  view.setUint8(at, view.getUint8(at) ^ (1 << random.below(8)));
};

const setSmallWord: Mutation = (view, random) => view.setInt32(smallWord(view, random), edgeValue(random), true);

/** A size that changes in several places can stay consistent, and so reach the kernels. */
const replaceWord: Mutation = (view, random) => {
  const [old, value] = [view.getInt32(smallWord(view, random), true), edgeValue(random)];
  for (const at of placesOf(view, (word) => word === old)) if (!random.oneIn(4)) view.setInt32(at, value, true);
};

/** Types and other enums are single bytes, mostly at the end of a word. */
const setEnum: Mutation = (view, random) => {
  const at = random.pick(placesOf(view, (word) => word >> 24 > 0 && word >> 24 < 20)) ?? 0;
  view.setUint8(at + 3, random.below(20));
};

const MUTATIONS: readonly Mutation[] = [
  flipBit,
  setEnum,
  setSmallWord,
  setSmallWord,
  setSmallWord,
  replaceWord,
  (view, random) => view.setInt8(placeFor(1, view, random), edgeValue(random)),
  (view, random) => view.setInt16(placeFor(2, view, random), edgeValue(random), true),
  (view, random) => view.setInt32(placeFor(4, view, random), edgeValue(random), true),
  (view, random) => view.setFloat32(placeFor(4, view, random), edgeFloat(random), true),
];

/** A copy of a flatbuffer with one change. */
export function changeTflite(file: Uint8Array, random: Random): Uint8Array {
  const copy = new Uint8Array(file);
  random.pick(MUTATIONS)(new DataView(copy.buffer), random);
  return copy;
}
