import type { Access, Statement } from "./nodes.ts";
import { Value } from "./value.ts";

/** No target asks for more. */
const MOST_ALIGNMENT = 4;

function alignmentOfNumber(integer: number): number {
  const bits = integer | MOST_ALIGNMENT;
  return bits & -bits;
}

/** For each i32 scalar of a kernel, which of 1, 2 and 4 it is certain to be a multiple of. */
export class Alignments {
  private readonly known = new Map<Value, number>();

  /** @param statements Each one after those that it uses. */
  constructor(statements: readonly Statement[]) {
    for (const item of statements) {
      if (item.op === "loop") this.known.set(item.index, Math.min(this.of(item.from), alignmentOfNumber(item.step)));
      else if (item instanceof Value && item.element === "i32" && item.lanes === 1) {
        const alignment = Math.min(this.derive(item), MOST_ALIGNMENT);
        if (alignment > 1) this.known.set(item, alignment);
      }
    }
  }

  ofIndex({ index, alignment = 1 }: Access): number {
    return Math.max(alignment, this.of(index));
  }

  private of(value: Value): number {
    return value.op === "constant" ? alignmentOfNumber(value.detail as number) : (this.known.get(value) ?? 1);
  }

  private derive({ op, args: [a, b, c] }: Value): number {
    switch (op) {
      case "add":
      case "sub":
      case "min":
      case "max":
      case "rem":
      case "or":
      case "xor":
        return Math.min(this.of(a), this.of(b));
      case "select":
        return Math.min(this.of(b), this.of(c));
      case "and":
        return Math.max(this.of(a), this.of(b));
      case "mul":
        return this.of(a) * this.of(b);
      case "shl":
        return this.of(a) * 2 ** (Number(b.literal ?? 0) & 31);
      default:
        return 1;
    }
  }
}
