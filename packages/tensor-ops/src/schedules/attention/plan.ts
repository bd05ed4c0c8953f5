import type { Size } from "../../sizes/arithmetic.ts";
import type { Sizes } from "../../sizes/shapes.ts";

/** Where the elements of an operand of four axes lie. */
export interface Placing {
  readonly offset: Size;
  readonly strides: Sizes;
  /** Whether it is a cache, whose first two strides count its rooms. The next parameter then gives the room. */
  readonly isCache?: boolean;
}

/**
 * How attention is cut into tasks. The heads of a group are so many more *rows* for each query, and a task takes as
 * many rows as `vectors` have lanes. Its parameters are in the order of the members here, less those that are missing.
 */
export interface Plan {
  readonly batches: Size;
  readonly groups: number;
  /** The heads in a group. */
  readonly members: number;
  readonly queryCount: Size;
  readonly keyCount: Size;
  readonly size: number;
  readonly valueSize: number;
  readonly lanes: number;
  readonly vectors: number;
  /** Present if a task has one row, and so one lane: the lanes that its products have along the elements instead. */
  readonly depthLanes?: number;
  /** How many keys, or elements of a value, are multiplied at once. */
  readonly height: number;
  readonly scale: number;
  readonly softcap?: number;
  readonly isUnguarded?: boolean;

  readonly queries: Placing;
  readonly keys: Placing;
  readonly values: Placing;
  readonly mask?: Placing;
  /** Without `first`, a parameter has it for each batch. */
  readonly window?: { readonly before: number; readonly after: number; readonly first?: Size };
  readonly hasLengths: boolean;
  /** How far apart the heads' sinks lie. */
  readonly sinkStride?: number;
}

/** The keys whose scores are held at a time. */
export const CHUNK = 64;

/** The best score starts here and not at minus infinity, whose difference from a hidden score would be NaN. */
export const LEAST_FLOAT = -3.4028234663852886e38;
