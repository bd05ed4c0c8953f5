import { elementBytes, isUnsigned } from "../ir/elements.ts";
import type { Memory } from "../ir/nodes.ts";
import type { Dialect, Place, PrintedStore } from "./dialect.ts";
import { loadByLanes, storeByLanes } from "./lanewise-access.ts";
import { group, offsetBy, scalar, sequence, type Type, unsupported, withElement } from "./syntax.ts";
import type { Layout } from "./wgsl-layouts.ts";

const U32: Type = { element: "u32", lanes: 1 };
const HALF_PAIR: Type = { element: "f16", lanes: 2 };

export function arrayType(dialect: Dialect, layout: Layout, { element, length }: Memory): string {
  const cell = layout.isAtomic ? "atomic<u32>" : dialect.type(layout);
  if (length === undefined) return `array<${cell}>`;
  const cells = Math.ceil((length * elementBytes(element)) / (layout.lanes * elementBytes(layout.element)));
  return `array<${cell}, ${cells || 1}>`;
}

/** An index, which is never negative, divided by a power of two. */
function divide(index: string, divisor: number): [quotient: string, remainder: string] {
  if (/^\d+$/.test(index)) return [`${Math.floor(Number(index) / divisor)}`, `${Number(index) % divisor}`];
  return [`${group(index)} >> ${Math.log2(divisor)}`, `${group(index)} & ${divisor - 1}`];
}

/** A reference to the word, or the f16, with this index. */
function cellAt({ lanes }: Layout, buffer: string, index: string): string {
  return `${buffer}[${lanes === 1 ? index : divide(index, lanes).join("][")}]`;
}

function read({ isAtomic }: Layout, cell: string): string {
  return isAtomic ? `atomicLoad(&${cell})` : cell;
}

function write({ isAtomic }: Layout, cell: string, content: string): string {
  return isAtomic ? `atomicStore(&${cell}, ${content});` : `${cell} = ${content};`;
}

function isPartOfWord(layout: Layout, { element }: Place): boolean {
  return elementBytes(element) < elementBytes(layout.element);
}

/** The word that holds a small element, its position there, and the arguments that pick out its bits. */
function locate(layout: Layout, { buffer, index, element }: Place): { word: string; part: string; bits: string } {
  const width = 8 * elementBytes(element);
  const [at, part] = divide(index, 32 / width);
  return { word: cellAt(layout, buffer, at), part, bits: `u32(${part}) * ${width}, ${width}` };
}

/** All the elements of a word, as a vector of i32 or f16. */
function unpack(dialect: Dialect, layout: Layout, { element, unit }: Place, word: string): string {
  const cell = scalar(layout.element);
  if (element === "f16") return dialect.bitcast(cell, HALF_PAIR, word);
  const extended: Type = { element: isUnsigned(element) ? "u32" : "i32", lanes: unit };
  const shifts = sequence(unit, (lane) => `${(32 / unit) * (unit - 1 - lane)}u`);
  const copies = dialect.splat(extended, dialect.bitcast(cell, scalar(extended.element), word));
  const lanes = `(${copies} << vec${unit}(${shifts.join(", ")})) >> vec${unit}(${shifts[0]})`;
  return dialect.bitcast(extended, withElement(extended, "i32"), lanes);
}

/** The low bits of all the scalars that make up a word, as a u32. */
function pack(dialect: Dialect, { element }: Type, scalars: readonly string[]): string {
  if (element === "f16") return dialect.bitcast(HALF_PAIR, U32, dialect.vector(HALF_PAIR, scalars));
  const width = 32 / scalars.length;
  return scalars.map((value, i) => `((u32(${value}) & ${2 ** width - 1}) << ${i * width})`).join(" | ");
}

export function loadFrom(dialect: Dialect, layout: Layout, type: Type, place: Place): string {
  const { buffer, index, element, count, unit } = place;
  const [cell, lane] = [scalar(layout.element), scalar(type.element)];
  if (!isPartOfWord(layout, place)) {
    if (unit > 1) return dialect.bitcast(layout, type, `${buffer}[${index}]`);
    return loadByLanes(dialect, type, place, (at) =>
      dialect.bitcast(cell, lane, read(layout, cellAt(layout, buffer, at.index))),
    );
  }
  if (unit > 1) {
    const words = sequence(count / unit, (i) => read(layout, cellAt(layout, buffer, offsetBy(index, i))));
    const zeros = sequence(type.lanes - count, () => dialect.literal(type.element, 0));
    const parts = [...words.map((word) => unpack(dialect, layout, place, word)), ...zeros];
    return parts.length === 1 ? parts[0] : dialect.vector(type, parts);
  }
  return loadByLanes(dialect, type, place, (at) => {
    const { word, part, bits } = locate(layout, at);
    if (element === "f16") return `${dialect.bitcast(cell, HALF_PAIR, read(layout, word))}[${part}]`;
    const extended = scalar(isUnsigned(element) ? "u32" : "i32");
    return dialect.bitcast(
      extended,
      lane,
      `extractBits(${dialect.bitcast(cell, extended, read(layout, word))}, ${bits})`,
    );
  });
}

export function storeInto(dialect: Dialect, layout: Layout, store: PrintedStore): string[] {
  const { place, type, values } = store;
  const { memory, buffer, index, element, count, unit } = place;
  const [cell, lane] = [scalar(layout.element), scalar(type.element)];
  if (!isPartOfWord(layout, place)) {
    if (unit > 1) return [`${buffer}[${index}] = ${dialect.bitcast(type, layout, values[0])};`];
    return storeByLanes(dialect, store, (at, value) =>
      write(layout, cellAt(layout, buffer, at.index), dialect.bitcast(lane, cell, value)),
    );
  }
  if (elementBytes(memory.element) >= 4)
    throw unsupported(`WGSL cannot store ${element} into ${memory.element} memory`);
  if (unit > 1) {
    const scalars = storeByLanes(dialect, store, (_, value) => value);
    return sequence(count / unit, (i) => {
      const word = pack(dialect, type, scalars.slice(i * unit, (i + 1) * unit));
      return write(layout, cellAt(layout, buffer, offsetBy(index, i)), word);
    });
  }
  return storeByLanes(dialect, store, (at, value) => {
    const { word, bits } = locate(layout, at);
    const content = element === "f16" ? pack(dialect, type, [value, "0h"]) : dialect.bitcast(lane, U32, value);
    if (!layout.isAtomic) return `${word} = insertBits(${word}, ${content}, ${bits});`;
    // Flipping the bits that differ leaves the other elements of the word alone, whoever writes them meanwhile.
    return `atomicXor(&${word}, insertBits(0u, extractBits(atomicLoad(&${word}), ${bits}) ^ ${group(content)}, ${bits}));`;
  });
}
