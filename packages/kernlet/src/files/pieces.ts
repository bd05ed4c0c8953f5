/** A server may declare any length, also one that the host has no room for. */
function roomFor(length: number): Uint8Array {
  try {
    return new Uint8Array(length);
  } catch {
    return new Uint8Array();
  }
}

/** Gathers a download. While it keeps within its declared length, its chunks go straight to their place. */
export class Pieces {
  private readonly room: Uint8Array;
  private readonly overflow: Uint8Array[] = [];
  private placed = 0;
  private length = 0;

  constructor(declared: number) {
    this.room = roomFor(declared);
  }

  /** Returns the length so far. */
  add(chunk: Uint8Array): number {
    this.length += chunk.length;
    if (this.length > this.room.length) this.overflow.push(chunk);
    else {
      this.room.set(chunk, this.placed);
      this.placed = this.length;
    }
    return this.length;
  }

  joined(): Uint8Array {
    if (this.length === this.room.length) return this.room;
    const bytes = new Uint8Array(this.length);
    let at = 0;
    for (const chunk of [this.room.subarray(0, this.placed), ...this.overflow]) {
      bytes.set(chunk, at);
      at += chunk.length;
    }
    return bytes;
  }
}
