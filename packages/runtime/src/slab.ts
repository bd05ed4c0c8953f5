import { byteLength, type Tensor, typeInfo } from "@kernlet/tensor-types";
import type { Device } from "./device.ts";
import type { Held } from "./program.ts";

const SLAB_BYTES = 2 ** 16;
/** Engines make a shorter array quickly, and a longer one takes more time to fill than to make. */
const [LEAST_BYTES, MOST_BYTES] = [65, 2 ** 13];

/** Makes the small tensors that pass between a model's parts as views of one buffer, since each new one takes a microsecond. */
export class Slab {
  private buffer = new ArrayBuffer(0);
  private used = 0;

  /** Reads a held tensor, if it is small. No memory is ever used twice. */
  download(device: Device, held: Held): Tensor | undefined {
    const bytes = byteLength(held);
    if (bytes < LEAST_BYTES || bytes > MOST_BYTES) return undefined;
    if (this.used + bytes > this.buffer.byteLength) [this.buffer, this.used] = [new ArrayBuffer(SLAB_BYTES), 0];
    const { dtype, shape, quantization } = held;
    const { array } = typeInfo(dtype);
    const data = new array(this.buffer, this.used, bytes / array.BYTES_PER_ELEMENT);
    this.used += 8 * Math.ceil(bytes / 8);
    device.read(held, data);
    return (quantization ? { dtype, shape, quantization, data } : { dtype, shape, data }) as Tensor;
  }
}
