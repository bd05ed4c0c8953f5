import { KernletError } from "@kernlet/tensor-types";
import { checkName } from "./names.ts";
import { ReadonlyFuncRegistry } from "./readonly-registry.ts";

/** Which version of TVM's names blob is meant. The bytes themselves do not say. */
export interface BlobOptions {
  /** The width of the entry count: 1 in the early layout, 2 in the later one. Default: 2. */
  readonly countBytes?: 1 | 2;
}

/** The width of the entry count that `options` asks for. */
export function countWidth({ countBytes = 2 }: BlobOptions): 1 | 2 {
  if (countBytes === 1 || countBytes === 2) return countBytes;
  throw new KernletError("InvalidArgument", `countBytes must be 1 or 2, got ${countBytes}`);
}

/** Refuses more entries than the blob's count can express. */
export function checkCount(count: number, countBytes: number): void {
  const most = 256 ** countBytes - 1;
  if (count > most) throw new KernletError("RegistryFull", `a ${countBytes}-byte count allows at most ${most} names`);
}

/**
 * Writes a names blob: the little-endian count, each name in UTF-8 with a NUL after it, and a closing NUL.
 * @throws `InvalidName`; `RegistryFull` if the count does not fit.
 */
export function encodeNamesBlob(names: readonly string[], options: BlobOptions = {}): Uint8Array {
  const countBytes = countWidth(options);
  checkCount(names.length, countBytes);
  for (const name of names) checkName(name);
  const text = new TextEncoder().encode(names.map((name) => `${name}\0`).join(""));
  const blob = new Uint8Array(countBytes + text.length + 1);
  for (let i = 0; i < countBytes; i++) blob[i] = names.length >> (8 * i);
  blob.set(text, countBytes);
  return blob;
}

function malformed(problem: string, options?: ErrorOptions): KernletError {
  return new KernletError("MalformedBlob", `names blob: ${problem}`, options);
}

/**
 * Reads the names in a blob. Bytes after the closing NUL are ignored.
 * @throws `MalformedBlob` if the closing NUL is missing, a name is not UTF-8 or the count is wrong.
 */
export function decodeNamesBlob(blob: Uint8Array, options: BlobOptions = {}): string[] {
  const countBytes = countWidth(options);
  if (!ArrayBuffer.isView(blob) || blob.BYTES_PER_ELEMENT !== 1) throw malformed("expected a Uint8Array");
  const count = countBytes === 1 ? blob[0] : blob[0] | (blob[1] << 8);
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  const names: string[] = [];
  for (let start = countBytes; blob[start] !== 0; ) {
    const end = blob.indexOf(0, start);
    if (end < 0) throw malformed("the closing NUL is missing");
    if (names.length === count) throw malformed(`the count is ${count}, but more names follow`);
    try {
      names.push(decoder.decode(blob.subarray(start, end)));
    } catch (cause) {
      throw malformed(`name ${names.length} is not UTF-8`, { cause });
    }
    start = end + 1;
  }
  if (names.length !== count) throw malformed(`the count is ${count}, but ${names.length} names follow`);
  return names;
}

/**
 * Pairs a blob's names with `functions`, in order. A repeated name finds its first entry.
 * @throws `MalformedBlob` as {@link decodeNamesBlob} does, and unless there is one function for each name.
 */
export function parseRegistry<F>(
  blob: Uint8Array,
  functions: ArrayLike<F>,
  options: BlobOptions = {},
): ReadonlyFuncRegistry<F> {
  const names = decodeNamesBlob(blob, options);
  if (names.length !== functions.length) throw malformed(`${names.length} names for ${functions.length} functions`);
  return new ReadonlyFuncRegistry(names.map((name, index) => [name, functions[index]]));
}
