import {
  type DataType,
  elementCount,
  type FixedSizeType,
  formatType,
  KernletError,
  quote,
  type Shape,
  stridesOf,
  type Tensor,
  tensorFromBytes,
  typeInfo,
} from "@kernlet/tensor-types";
import { malformed, readHeader } from "./header.ts";
import { TYPE_CODES } from "./type-codes.ts";

/** How a file stores one element. */
interface Storage {
  readonly dtype: DataType;
  readonly elementBytes: number;
  /** The unit that byte order applies to: a number, half of a complex number, or a character. */
  readonly wordBytes: number;
}

function storageOf(descr: string): Storage {
  const [, kind, size] = /^[<>|=]?([A-Za-z])([1-9]\d*)$/.exec(descr) ?? [];
  if (kind === "S" || kind === "U") {
    const wordBytes = kind === "U" ? 4 : 1;
    return { dtype: "string", elementBytes: Number(size) * wordBytes, wordBytes };
  }
  const dtype = (Object.keys(TYPE_CODES) as FixedSizeType[]).find((name) => TYPE_CODES[name] === `${kind}${size}`);
  if (!dtype) {
    const got = descr.endsWith("O") ? "pickled Python objects" : `the NumPy type ${quote(descr)}`;
    throw new KernletError("InvalidType", `a tensor cannot hold ${got}; cast the array with astype() before saving`);
  }
  const { bytes, array } = typeInfo(dtype);
  return { dtype, elementBytes: bytes, wordBytes: array.BYTES_PER_ELEMENT };
}

function toRowMajor(columnMajor: Uint8Array, shape: Shape, elementBytes: number): Uint8Array {
  const rowMajor = new Uint8Array(columnMajor.length);
  const strides = stridesOf(shape.toReversed()).reverse();
  const count = elementCount(shape);
  for (let index = 0; index < count; index++) {
    let source = 0;
    for (let axis = shape.length - 1, rest = index; axis >= 0; rest = Math.floor(rest / shape[axis--])) {
      source += (rest % shape[axis]) * strides[axis];
    }
    for (let byte = 0; byte < elementBytes; byte++) {
      rowMajor[index * elementBytes + byte] = columnMajor[source * elementBytes + byte];
    }
  }
  return rowMajor;
}

function swapByteOrder(bytes: Uint8Array, wordBytes: number): void {
  for (let word = 0; word < bytes.length; word += wordBytes) {
    for (let low = word, high = word + wordBytes - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
}

function fromCodePoints(codePoints: Uint32Array): string {
  let text = "";
  for (const codePoint of codePoints) {
    if (codePoint > 0x10ffff) throw malformed(`0x${codePoint.toString(16)} is not a Unicode character`);
    text += String.fromCodePoint(codePoint);
  }
  return text;
}

/** Strings are UTF-32 or plain bytes, each padded with zeros to the same width. */
function readStrings(bytes: Uint8Array, { elementBytes, wordBytes }: Storage): string[] {
  const units = wordBytes === 4 ? new Uint32Array(bytes.buffer) : bytes;
  const width = elementBytes / wordBytes;
  const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
  return Array.from({ length: units.length / width }, (_, index) => {
    let end = (index + 1) * width;
    while (end > index * width && units[end - 1] === 0) end--;
    const text = units.subarray(index * width, end);
    return text instanceof Uint32Array ? fromCodePoints(text) : utf8.decode(text);
  });
}

/**
 * Reads a `.npy` file as a row-major tensor that shares no memory with `file`.
 * Byte strings are read as UTF-8; bytes that are not UTF-8 become U+FFFD.
 * @throws `MalformedNpy` if the bytes break the format, `InvalidType` if no tensor can hold the elements,
 * and `InvalidShape` for more than 64 axes.
 */
export function readNpy(file: Uint8Array | ArrayBuffer): Tensor {
  if (typeof file?.byteLength !== "number") {
    throw new KernletError("InvalidType", `expected the bytes of a .npy file, got ${typeof file}`);
  }
  const bytes = ArrayBuffer.isView(file)
    ? new Uint8Array(file.buffer, file.byteOffset, file.byteLength)
    : new Uint8Array(file);
  const { descr, fortranOrder, shape, body } = readHeader(bytes);
  const storage = storageOf(descr);
  const { dtype, elementBytes, wordBytes } = storage;
  const needed = elementCount(shape) * elementBytes;
  if (body.length !== needed) {
    throw malformed(`${formatType({ dtype, shape })} needs ${needed} bytes after the header, got ${body.length}`);
  }
  const data = fortranOrder ? toRowMajor(body, shape, elementBytes) : body.slice();
  if (descr.startsWith(">")) swapByteOrder(data, wordBytes);
  if (dtype === "string") return { dtype, shape, data: readStrings(data, storage) };
  return tensorFromBytes({ dtype, shape }, data);
}
