// Copies the rows of caches within a WebAssembly memory.
import type { Tensor } from "@kernlet/tensor-types";
import { type Block, type Claim, isClaim } from "../caches.ts";
import { isHeld } from "../device.ts";
import type { Held } from "../program.ts";
import type { Allocation, Heap } from "./heap.ts";

function addressOf({ allocation }: Block): number {
  return (allocation as Allocation).address;
}

/** Copies a claim's elements, in order. */
export function readClaim(heap: Heap, { block, rows }: Claim, target: Uint8Array): void {
  const bytes = rows * block.rowBytes;
  for (let head = 0; head < block.heads; head++) {
    const from = addressOf(block) + head * block.room * block.rowBytes;
    target.set(heap.bytes.subarray(from, from + bytes), head * bytes);
  }
}

/** Copies any tensor's data to an address. */
export function writeAt(heap: Heap, address: number, source: Tensor | Held): void {
  if (isHeld(source) && isClaim(source.buffer)) readClaim(heap, source.buffer, heap.bytes.subarray(address));
  else heap.write(address, source);
}

/** Carries out a device's `moveRows`. */
export function moveRows(heap: Heap, past: Tensor | Held, old: Claim | undefined, block: Block): void {
  const { heads, rowBytes, room } = block;
  const [to, bytes] = [addressOf(block), past.shape[2] * rowBytes];
  if (!old) writeAt(heap, to, past);
  const [from, pitch] = old ? [addressOf(old.block), old.block.room * rowBytes] : [to, bytes];
  // From the last head on, so that spreading them out overwrites none.
  for (let head = heads - 1; head >= 0; head--) {
    heap.bytes.copyWithin(to + head * room * rowBytes, from + head * pitch, from + head * pitch + bytes);
  }
}
