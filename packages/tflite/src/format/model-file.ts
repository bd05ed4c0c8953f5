import { KernletError } from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";

const MIB = 2 ** 20;
/** A file's structure may unfold to this multiple of the file's size, and to at most `MOST_STRUCTURE` bytes. */
const MOST_GROWTH = 16;
const MOST_STRUCTURE = 256 * MIB;
const MOST_IMPLIED_DATA = 1024 * MIB;

/**
 * The bytes of an untrusted file, and an account of what reading them costs.
 * Any number of offsets may point at one table or vector, so bounds checks alone would not bound the work.
 */
export class ModelFile {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  readonly decoder: TextDecoder = new TextDecoder();
  #structure = 0;
  #impliedData = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Returns `start` if `length` bytes from there lie in the file. */
  check(start: number, length: number): number {
    if (start < 0) throw damaged("an offset points before the start of the file");
    if (start + length > this.bytes.length) {
      const problem = `it has ${this.bytes.length} bytes, but needs ${start + length}`;
      throw new KernletError("InvalidModel", `the model file is truncated, or an offset in it is damaged: ${problem}`);
    }
    return start;
  }

  /** A view of part of the file. */
  range(start: number, length: number): Uint8Array {
    return this.bytes.subarray(this.check(start, length), start + length);
  }

  uint32(at: number): number {
    return this.view.getUint32(this.check(at, 4), true);
  }

  /** Accounts for about this many bytes of objects made, or of data scanned. */
  spend(bytes: number): void {
    const limit = Math.min(MOST_GROWTH * this.bytes.length + MIB, MOST_STRUCTURE);
    this.#structure += bytes;
    if (this.#structure > limit) {
      throw new KernletError("LimitExceeded", `the model's structure unfolds to over the limit of ${limit} bytes`);
    }
  }

  /** Accounts for data that the file describes without holding it: state, and sparse tensors made dense. */
  imply(bytes: number): void {
    this.#impliedData += bytes;
    if (this.#impliedData > MOST_IMPLIED_DATA) {
      throw new KernletError(
        "LimitExceeded",
        `sparse and state tensors take over ${MOST_IMPLIED_DATA} bytes, the limit`,
      );
    }
  }
}
