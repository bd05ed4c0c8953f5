import { readTflite } from "@kernlet/tflite";
import { KernletError } from "kernlet";
import type { Random } from "./random.ts";

const SMALL = [0, 0, 1, 1, 2, 3, 4, 5, 7, 9, 16, 17, 33, -1, -1, -2, -5];
const LARGE = [
  127,
  128,
  255,
  256,
  1000,
  32767,
  32768,
  65535,
  65536,
  2 ** 20,
  2 ** 24,
  2 ** 30,
  2 ** 31 - 1,
  -(2 ** 31),
];
const FLOATS = [Number.NaN, Infinity, -Infinity, -0, -1, 1e-45, 1e-30, 1e30, 3.4e38];
const MOST_ATTEMPTS = 6;

/** An integer at which sizes and indices tend to go wrong. */
export function edgeValue(random: Random): number {
  return random.pick(random.oneIn(3) ? LARGE : SMALL);
}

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
  (view, random) => view.setFloat32(placeFor(4, view, random), random.pick(FLOATS), true),
];

/** Whether the reader refuses a file, and does so cleanly. */
export function isRefused(file: Uint8Array): boolean {
  try {
    readTflite(file);
    return false;
  } catch (error) {
    return error instanceof KernletError;
  }
}

function changedOnce(file: Uint8Array, random: Random): Uint8Array {
  const copy = file.slice();
  random.pick(MUTATIONS)(new DataView(copy.buffer), random);
  return copy;
}

/** A damaged copy of a model file. Most changes are drawn again while the reader refuses them, to reach what lies behind it. */
export function mutate(original: Uint8Array, random: Random): Uint8Array {
  if (random.oneIn(50)) return original.slice(0, random.below(original.length));
  const attempts = random.oneIn(8) ? 1 : MOST_ATTEMPTS;
  let file = original;
  for (let changes = 1 + random.below(4); changes > 0; changes--) {
    let next = changedOnce(file, random);
    for (let i = 1; i < attempts && isRefused(next); i++) next = changedOnce(file, random);
    file = next;
  }
  return file;
}
