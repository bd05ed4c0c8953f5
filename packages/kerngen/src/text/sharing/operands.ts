import { type Address, addressOf } from "../../ir/addresses.ts";
import type { Kernel, Memory, Statement } from "../../ir/nodes.ts";
import { liveStatements } from "../../ir/statements.ts";
import { Value } from "../../ir/value.ts";
import { Layouts } from "../wgsl-layouts.ts";

/** `sum(term * factor) + offset`. */
export type Sum = Pick<Address, "terms" | "factors" | "offset">;

const NOWHERE: Memory = { name: "", element: "u8", role: "input", position: 0 };

function isSumOrProduct({ op, args }: Value): boolean {
  return op === "add" || op === "sub" || (op === "mul" && args[1].op === "constant");
}

function isIndexLike({ element, lanes }: Value): boolean {
  return element === "i32" && lanes === 1;
}

/**
 * An i32 scalar as a sum with every factor and the offset spelled out. The builder drops a factor of 1 and an offset
 * of 0, and this brings them back, so that they do not set a kernel apart from others.
 */
export function sumOf(value: Value): Sum | undefined {
  if (!isIndexLike(value)) return undefined;
  if (value.op === "constant") return { terms: [], factors: [], offset: value.detail as number };
  if (!isSumOrProduct(value)) return { terms: [value], factors: [1], offset: 0 };
  return addressOf({ memory: NOWHERE, element: "u8", index: value, count: 1 });
}

/** Whether a constant can come from a word of the literals. An i32 scalar is the offset of a {@link Sum} instead. */
export function fitsWord({ element }: Value): boolean {
  return element === "i32" || element === "u32" || element === "f32" || element === "f16";
}

/** What of a kernel matters to its shader. */
export class Essentials {
  readonly layouts: Layouts;
  private readonly isLive: Uint8Array;

  constructor(kernel: Kernel) {
    const statements = liveStatements(kernel);
    this.layouts = new Layouts(statements, true);
    this.isLive = new Uint8Array(kernel.size);
    for (const item of statements) if (item instanceof Value) this.isLive[item.id] = 1;
  }

  /** Whether a statement is dead, or is part of the {@link Sum} of each of its users. */
  skips(item: Statement): boolean {
    return item instanceof Value && (!this.isLive[item.id] || (isIndexLike(item) && isSumOrProduct(item)));
  }
}
