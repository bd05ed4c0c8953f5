import type { Constant } from "@kernlet/runtime";
import type { Commands } from "./commands.ts";
import type { Lot, Pool } from "./pool.ts";

/** A constant on the GPU, in pieces that each fit a binding. */
export interface Uploaded {
  readonly pieces: Lot[];
  users: number;
}

/** One copy of each constant, for all of a model's runs of kernels. */
export class Constants {
  private readonly pool: Pool;
  private readonly commands: Commands;
  private readonly known = new WeakMap<Constant, Uploaded>();

  constructor(pool: Pool, commands: Commands) {
    this.pool = pool;
    this.commands = commands;
  }

  retain(constant: Constant): Uploaded {
    const known = this.known.get(constant);
    const uploaded = known?.users ? known : { pieces: [], users: 0 };
    this.known.set(constant, uploaded);
    try {
      if (uploaded.users++ === 0) this.upload(constant, uploaded.pieces);
    } catch (error) {
      this.release(uploaded);
      throw error;
    }
    return uploaded;
  }

  release(uploaded: Uploaded): void {
    if (--uploaded.users === 0) for (const piece of uploaded.pieces) this.pool.destroy(piece);
  }

  private upload(constant: Constant, pieces: Lot[]): void {
    const { pool } = this;
    const { byteLength } = constant;
    for (let at = 0; at === 0 || at < byteLength; at += pool.largest) {
      pieces.push(pool.take(Math.min(byteLength - at, pool.largest), { isExact: true }));
    }
    const bytes = new Uint8Array(byteLength);
    constant.write(bytes);
    for (const [i, piece] of pieces.entries()) {
      this.commands.upload(piece, bytes.subarray(i * pool.largest, (i + 1) * pool.largest));
    }
  }
}
