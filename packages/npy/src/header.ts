import { KernletError, quote, type Shape } from "@kernlet/tensor-types";

/** What a `.npy` file says about its array. */
export interface Header {
  /** NumPy's type string: byte order, kind and size, such as `<f4`. */
  readonly descr: string;
  readonly fortranOrder: boolean;
  readonly shape: Shape;
}

const MAGIC = "\x93NUMPY";
const ALIGNMENT = 64;
/** NumPy's own limit. It also keeps every header that we write within format 1.0. */
const MOST_AXES = 64;

/** The error for bytes that break the format. */
export function malformed(problem: string): KernletError {
  return new KernletError("MalformedNpy", `cannot read .npy data: ${problem}`);
}

function checkRank(rank: number): void {
  if (rank > MOST_AXES) throw new KernletError("InvalidShape", `.npy allows ${MOST_AXES} axes, got ${rank}`);
}

/** Reads the Python dictionary literal that describes the array. */
function parseDictionary(text: string): Header {
  const field = (key: string, value: RegExp): string => {
    const match = new RegExp(`['"]${key}['"]\\s*:\\s*${value.source}`).exec(text);
    if (!match) throw malformed(`the header has no valid ${key}: ${quote(text.trim())}`);
    return match[1];
  };
  if (field("descr", /(\S)/) === "[") {
    throw new KernletError("InvalidType", "a structured .npy array is not a tensor; save each field on its own");
  }
  const sizes = field("shape", /\(([^()]*)\)/).split(",");
  if (sizes.at(-1)?.trim() === "") sizes.pop();
  checkRank(sizes.length);
  const shape = sizes.map((size) => {
    // Python 2 wrote long integers with an L.
    const value = Number(/^(\d+)L?$/.exec(size.trim())?.[1]);
    if (!Number.isSafeInteger(value)) throw malformed(`${quote(size.trim())} is not the size of an axis`);
    return value;
  });
  const fortranOrder = field("fortran_order", /(True|False)/) === "True";
  return { descr: field("descr", /['"]([^'"]*)['"]/), fortranOrder, shape };
}

/** Splits a file into its header and the bytes of its elements. */
export function readHeader(bytes: Uint8Array): Header & { readonly body: Uint8Array } {
  const start = String.fromCharCode(...bytes.subarray(0, MAGIC.length));
  if (start.startsWith("PK")) throw malformed("this is a zip archive, such as .npz; extract the .npy files in it");
  if (start !== MAGIC) throw malformed(start ? `it starts with ${quote(start)}, not ${quote(MAGIC)}` : "it is empty");
  const [major, minor] = bytes.subarray(MAGIC.length);
  const textStart = major === 1 ? 10 : 12;
  if (bytes.length < textStart) throw malformed("it ends inside the header");
  if (major < 1 || major > 3 || minor !== 0) throw malformed(`format ${major}.${minor} is not 1.0, 2.0 or 3.0`);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const textEnd = textStart + (major === 1 ? view.getUint16(8, true) : view.getUint32(8, true));
  if (bytes.length < textEnd) throw malformed("it ends inside the header");
  // The formats differ in text encoding too, but only the field names of structured arrays go beyond ASCII.
  const text = new TextDecoder().decode(bytes.subarray(textStart, textEnd));
  return { ...parseDictionary(text), body: bytes.subarray(textEnd) };
}

/** The format 1.0 header of a row-major array, padded so that the elements after it are aligned. */
export function writeHeader(descr: string, shape: Shape): Uint8Array {
  checkRank(shape.length);
  const tuple = `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;
  const dictionary = `{'descr': '${descr}', 'fortran_order': False, 'shape': ${tuple}, }`;
  const textStart = MAGIC.length + 4;
  const length = Math.ceil((textStart + dictionary.length + 1) / ALIGNMENT) * ALIGNMENT - textStart;
  const header = `${MAGIC}${String.fromCharCode(1, 0, length & 255, length >> 8)}${dictionary.padEnd(length - 1)}\n`;
  return Uint8Array.from(header, (character) => character.charCodeAt(0));
}
