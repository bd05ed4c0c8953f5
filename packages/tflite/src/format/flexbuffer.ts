import { damaged } from "../errors.ts";

const INT = 1;
const UINT = 2;
const FLOAT = 3;
/** Added to one of the types above, it says that the slot holds an offset to the number. */
const INDIRECT = 5;
const MAP = 9;
const BOOL = 26;

/**
 * The number or boolean (as 0 or 1) under an ASCII `key` of a flexbuffer map.
 * Undefined if there is no such entry, or if it holds something else. No bytes at all count as an empty map.
 */
export function findInFlexMap(bytes: Uint8Array, key: string): number | undefined {
  if (bytes.length === 0) return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const malformed = (): Error => damaged("the custom options are not a well-formed flexbuffer map");
  const read = (at: number, width: number, type = UINT): number => {
    if (!(at >= 0 && at + width <= bytes.length && [1, 2, 4, 8].includes(width))) throw malformed();
    if (type === FLOAT) {
      if (width < 4) throw malformed();
      return width === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
    }
    let value = type === INT ? view.getInt8(at + width - 1) : bytes[at + width - 1];
    for (let index = width - 2; index >= 0; index--) value = value * 256 + bytes[at + index];
    return value;
  };
  const follow = (at: number, width: number): number => at - read(at, width);

  // The buffer ends with the root's offset, its packed type (the type, then two bits of width) and the offset's width.
  const rootWidth = read(bytes.length - 1, 1);
  const root = read(bytes.length - 2, 1);
  if (root >> 2 !== MAP) throw malformed();
  const width = 1 << (root & 3);
  const values = follow(bytes.length - 2 - rootWidth, rootWidth);
  const keys = follow(values - 3 * width, width);
  const keyWidth = read(values - 2 * width, width);
  const count = read(values - width, width);
  const wanted = Array.from(`${key}\0`, (character) => character.charCodeAt(0));

  for (let index = 0; index < count; index++) {
    const name = follow(keys + index * keyWidth, keyWidth);
    if (!wanted.every((byte, position) => read(name + position, 1) === byte)) continue;
    const slot = values + index * width;
    const packed = read(values + count * width + index, 1);
    const type = packed >> 2 === BOOL ? UINT : packed >> 2;
    if (type >= INT && type <= FLOAT) return read(slot, width, type);
    const isIndirect = type >= INT + INDIRECT && type <= FLOAT + INDIRECT;
    return isIndirect ? read(follow(slot, width), 1 << (packed & 3), type - INDIRECT) : undefined;
  }
  return undefined;
}
