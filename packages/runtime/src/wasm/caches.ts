// A cache that grows by a few rows in each run lies in a block with spare rows after each head's. Its earlier, shorter
// forms are claims on the same block, and never see what is written after their rows.
import type { Shape, Tensor } from "@kernlet/tensor-types";
import { type Grown, isHeld, NoRoom } from "../device.ts";
import type { DeviceBuffer, Held } from "../program.ts";
import type { Allocation, Heap } from "./heap.ts";

/** With this much to spare, all the moves of a growing cache together copy each row four times. */
const HEADROOM = 1.25;
const LEAST_SPARE_ROWS = 32;

interface Block {
  readonly allocation: Allocation;
  readonly heads: number;
  readonly rowBytes: number;
  readonly room: number;
  readonly claims: Set<Claim>;
}

/** The first rows of each head in a block. */
export interface Claim extends DeviceBuffer {
  readonly block: Block;
  readonly rows: number;
}

export function isClaim(buffer: DeviceBuffer): buffer is Claim {
  return "block" in buffer;
}

export function claimOn(block: Block, rows: number): Claim {
  const claim = { block, rows, size: block.heads * rows * block.rowBytes };
  block.claims.add(claim);
  return claim;
}

/** The last claim to go frees its block. */
export function releaseClaim(heap: Heap, claim: Claim): void {
  const { claims, allocation } = claim.block;
  if (claims.delete(claim) && claims.size === 0) heap.free(allocation);
}

/** Copies a claim's elements, in order. */
export function readClaim(heap: Heap, { block, rows }: Claim, target: Uint8Array): void {
  const bytes = rows * block.rowBytes;
  for (let head = 0; head < block.heads; head++) {
    const from = block.allocation.address + head * block.room * block.rowBytes;
    target.set(heap.bytes.subarray(from, from + bytes), head * bytes);
  }
}

/** Copies any tensor's data to an address. */
export function writeAt(heap: Heap, address: number, source: Tensor | Held): void {
  if (isHeld(source) && isClaim(source.buffer)) readClaim(heap, source.buffer, heap.bytes.subarray(address));
  else heap.write(address, source);
}

function newBlock(heap: Heap, heads: number, rowBytes: number, room: number): Block {
  const [allocation] = heap.allocate([heads * room * rowBytes]);
  return { allocation, heads, rowBytes, room, claims: new Set() };
}

/** A run that would fit without spare rows must not fail for them. */
function roomyBlock(heap: Heap, heads: number, rowBytes: number, rows: number): Block {
  try {
    return newBlock(heap, heads, rowBytes, Math.max(rows + LEAST_SPARE_ROWS, Math.ceil(HEADROOM * rows)));
  } catch (error) {
    if (error instanceof NoRoom) return newBlock(heap, heads, rowBytes, rows);
    throw error;
  }
}

/** Whether no claim reaches past this one, so that the rows after it are free. */
function isLongest({ block, rows }: Claim): boolean {
  for (const other of block.claims) if (other.rows > rows) return false;
  return true;
}

/** Puts the rows of `past` at the start of each head in a new block. */
function moveRows(heap: Heap, past: Tensor | Held, old: Claim | undefined, block: Block): void {
  const { allocation, heads, rowBytes, room } = block;
  const bytes = past.shape[2] * rowBytes;
  if (!old) writeAt(heap, allocation.address, past);
  const [from, pitch] = old ? [old.block.allocation.address, old.block.room * rowBytes] : [allocation.address, bytes];
  // From the last head on, so that spreading them out overwrites none.
  for (let head = heads - 1; head >= 0; head--) {
    heap.bytes.copyWithin(
      allocation.address + head * room * rowBytes,
      from + head * pitch,
      from + head * pitch + bytes,
    );
  }
}

/** Carries out a device's `grow`. */
export function grow(heap: Heap, past: Tensor | Held, shape: Shape, mayShare: boolean): Grown {
  const [heads, rows, rowBytes] = [shape[0] * shape[1], shape[2], 4 * shape[3]];
  const held = isHeld(past) ? past.buffer : undefined;
  const old =
    held && isClaim(held) && held.block.heads === heads && held.block.rowBytes === rowBytes ? held : undefined;
  const isShared = mayShare && old !== undefined && rows <= old.block.room && isLongest(old);
  const block = isShared ? old.block : roomyBlock(heap, heads, rowBytes, rows);
  if (!isShared) moveRows(heap, past, old, block);
  return { buffer: claimOn(block, rows), whole: block.allocation, room: block.room, isShared };
}
