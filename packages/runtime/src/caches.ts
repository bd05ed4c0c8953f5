// A cache that grows by a few rows in each run lies in a block with spare rows after each head's. Its earlier, shorter
// forms are claims on the same block, and never see what is written after their rows.
import type { Shape, Tensor } from "@kernlet/tensor-types";
import { type Device, type Grown, isHeld, NoRoom } from "./device.ts";
import type { DeviceBuffer, Held } from "./program.ts";

/** With this much to spare, all the moves of a growing cache together copy each row four times. */
const HEADROOM = 1.25;
const LEAST_SPARE_ROWS = 32;

/** The memory of a cache. */
export interface Block {
  readonly allocation: DeviceBuffer;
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

function claimOn(block: Block, rows: number): Claim {
  const claim = { block, rows, size: block.heads * rows * block.rowBytes };
  block.claims.add(claim);
  return claim;
}

/** Another buffer with the same content and no memory of its own, if this one is a cache's. */
export function share(buffer: DeviceBuffer): DeviceBuffer | undefined {
  return isClaim(buffer) ? claimOn(buffer.block, buffer.rows) : undefined;
}

/** Gives a buffer up, and returns the memory to free. Only the last claim to go frees its block. */
export function released(buffer: DeviceBuffer): DeviceBuffer | undefined {
  if (!isClaim(buffer)) return buffer;
  const { claims, allocation } = buffer.block;
  return claims.delete(buffer) && claims.size === 0 ? allocation : undefined;
}

/** A run that would fit without spare rows must not fail for them. */
function roomyBlock(device: Device, heads: number, rowBytes: number, rows: number): Block {
  const newBlock = (room: number): Block => {
    return { allocation: device.allocate(heads * room * rowBytes), heads, rowBytes, room, claims: new Set() };
  };
  try {
    return newBlock(Math.max(rows + LEAST_SPARE_ROWS, Math.ceil(HEADROOM * rows)));
  } catch (error) {
    if (error instanceof NoRoom) return newBlock(rows);
    throw error;
  }
}

/** Whether no claim reaches past this one, so that the rows after it are free. */
function isLongest({ block, rows }: Claim): boolean {
  for (const other of block.claims) if (other.rows > rows) return false;
  return true;
}

/** Gives a float32 cache of `shape` that begins with the rows of `past`, and if it `mayShare`, perhaps with their memory. */
export function grow(device: Device, past: Tensor | Held, shape: Shape, mayShare: boolean): Grown {
  const [heads, rows, rowBytes] = [shape[0] * shape[1], shape[2], 4 * shape[3]];
  const held = isHeld(past) ? past.buffer : undefined;
  const old =
    held && isClaim(held) && held.block.heads === heads && held.block.rowBytes === rowBytes ? held : undefined;
  const isShared = mayShare && old !== undefined && rows <= old.block.room && isLongest(old);
  const block = isShared ? old.block : roomyBlock(device, heads, rowBytes, rows);
  if (!isShared) device.moveRows(past, old, block);
  return { buffer: claimOn(block, rows), whole: block.allocation, room: block.room, isShared };
}
