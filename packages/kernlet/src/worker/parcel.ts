import { type DataType, KernletError, type TypedArray, typeInfo } from "@kernlet/tensor-types";

/** The size of the widest element. */
const ALIGNMENT = 8;

const aligned = (bytes: number): number => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

function allocate(bytes: number): ArrayBuffer {
  try {
    return new ArrayBuffer(bytes);
  } catch (cause) {
    throw new KernletError("OutOfMemory", `cannot allocate ${bytes} bytes to send to the worker`, { cause });
  }
}

/**
 * One buffer that carries a run's arrays to the worker and back. The caller's own cannot go: posting a view would
 * clone the whole of its buffer, or share it, or take it from the caller.
 */
export class Parcel {
  readonly buffer: ArrayBuffer;
  private used = 0;

  /** Has room for arrays as long as these. It uses `spare`, if that is large enough. */
  constructor(arrays: readonly unknown[], spare: ArrayBuffer | undefined) {
    const bytes = arrays.filter(ArrayBuffer.isView).reduce((sum, { byteLength }) => sum + aligned(byteLength), 0);
    this.buffer = spare && spare.byteLength >= bytes ? spare : allocate(bytes);
  }

  /** The next free part, as an array. */
  take(dtype: DataType, length: number): TypedArray {
    const array = new (typeInfo(dtype).array)(this.buffer, this.used, length);
    this.used += aligned(array.byteLength);
    return array;
  }
}
