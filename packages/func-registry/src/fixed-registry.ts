import { KernletError, quote } from "@kernlet/tensor-types";
import { type BlobOptions, checkCount, countWidth, encodeNamesBlob } from "./names-blob.ts";
import type { AnyFunction } from "./readonly-registry.ts";
import { FuncRegistry } from "./registry.ts";

/** The buffer and the machine that a fixed registry must fit. */
export interface FixedRegistryOptions extends BlobOptions {
  /** Bytes for the names blob and the function pointers together. */
  readonly bufferSize: number;
  /** Bytes in a function pointer. Default: 4. */
  readonly pointerSize?: 4 | 8;
}

/** TVM shares the buffer out on the guess that a name takes ten bytes and a NUL. */
const NAME_BYTES_PER_SLOT = 11;

/** A registry that takes only what fits a buffer in TVM's C runtime: `set` throws `RegistryFull` for more. */
export class FixedFuncRegistry<F = AnyFunction, S extends Record<keyof S, F> = Record<string, F>> extends FuncRegistry<
  F,
  S
> {
  /** How many function pointers the buffer has room for. */
  readonly slots: number;
  /** The most bytes that the names blob may take. */
  readonly namesBytes: number;
  readonly #countBytes: 1 | 2;
  #blobBytes: number;

  constructor(options: FixedRegistryOptions) {
    super();
    const { bufferSize, pointerSize = 4 } = options;
    if (pointerSize !== 4 && pointerSize !== 8) {
      throw new KernletError("InvalidArgument", `pointerSize must be 4 or 8, got ${pointerSize}`);
    }
    if (!Number.isSafeInteger(bufferSize) || bufferSize < 0) {
      throw new KernletError("InvalidArgument", `bufferSize must be a whole number of bytes, got ${bufferSize}`);
    }
    this.#countBytes = countWidth(options);
    this.#blobBytes = this.#countBytes + 1;
    const slotBytes = NAME_BYTES_PER_SLOT + pointerSize;
    this.slots = Math.floor(bufferSize / slotBytes);
    this.namesBytes = bufferSize - this.slots * pointerSize;
    if (this.slots === 0) {
      throw new KernletError("BufferTooSmall", `one entry needs a buffer of ${slotBytes} bytes, got ${bufferSize}`);
    }
  }

  /** The names blob, in the layout that this registry was made for. */
  blob(): Uint8Array {
    return encodeNamesBlob(this.names(), { countBytes: this.#countBytes });
  }

  protected override store(index: number, name: string, fn: F): void {
    if (index === this.size) this.#reserve(name);
    super.store(index, name, fn);
  }

  #reserve(name: string): void {
    const full = (problem: string): KernletError =>
      new KernletError("RegistryFull", `no room for ${quote(name)}: ${problem}`);
    if (this.size === this.slots) throw full(`all ${this.slots} slots are taken`);
    checkCount(this.size + 1, this.#countBytes);
    const blobBytes = this.#blobBytes + new TextEncoder().encode(name).length + 1;
    if (blobBytes > this.namesBytes) throw full(`the names would take ${blobBytes} bytes of ${this.namesBytes}`);
    this.#blobBytes = blobBytes;
  }
}

/**
 * An empty registry under the capacity rules of TVM's C runtime. Only the rules apply: no buffer is allocated.
 * @throws `BufferTooSmall` if not even one entry fits; `InvalidArgument`.
 */
export function createFixedRegistry<F = AnyFunction, S extends Record<keyof S, F> = Record<string, F>>(
  options: FixedRegistryOptions,
): FixedFuncRegistry<F, S> {
  return new FixedFuncRegistry(options);
}
