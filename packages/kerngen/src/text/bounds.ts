import { isNarrow } from "../ir/elements.ts";
import type { Access, Loop } from "../ir/nodes.ts";
import type { Value } from "../ir/value.ts";
import { integerLimits } from "./syntax.ts";

type Interval = readonly [least: number, most: number];

const ANY: Interval = [-0x8000_0000, 0x7fff_ffff];

/**
 * The intervals in which a kernel's i32 scalars lie. Arithmetic that cannot wrap is printed with plain signed
 * operators, which people can read and C compilers can turn into moving pointers.
 */
export class Bounds {
  private readonly known = new Map<Value, Interval>();

  /** Whether the value is known not to have wrapped. */
  isExact(value: Value): boolean {
    return this.known.has(value);
  }

  /** The greatest magnitude that the value can have. */
  magnitude(value: Value): number {
    return Math.max(...this.of(value).map(Math.abs));
  }

  enterLoop({ index, from, to, member }: Loop, workgroupSize = 1): void {
    if (member) this.known.set(member, [0, workgroupSize - 1]);
    this.known.set(index, [this.of(from)[0], this.of(to)[1] - 1]);
  }

  /** Takes note of a value, after its operands. */
  record(value: Value): void {
    const interval = value.element === "i32" && value.lanes === 1 && this.derive(value);
    if (interval && interval[0] >= ANY[0] && interval[1] <= ANY[1]) this.known.set(value, interval);
  }

  private of(value: Value): Interval {
    const { literal } = value;
    return typeof literal === "number" ? [literal, literal] : (this.known.get(value) ?? ANY);
  }

  private derive({ op, args, detail }: Value): Interval | undefined {
    if (op === "load") {
      const { element } = detail as Access;
      const limits = isNarrow(element) ? integerLimits(element) : undefined;
      return limits && [Number(limits[0]), Number(limits[1])];
    }
    if (args.length !== 2) return undefined;
    const [[a, b], [c, d]] = args.map((arg) => this.of(arg));
    const corners = (combine: (x: number, y: number) => number): Interval => {
      const results = [combine(a, c), combine(a, d), combine(b, c), combine(b, d)];
      return [Math.min(...results), Math.max(...results)];
    };
    switch (op) {
      case "add":
        return [a + c, b + d];
      case "sub":
        return [a - d, b - c];
      case "mul":
        return corners((x, y) => x * y);
      case "min":
      case "max":
        return corners(Math[op]);
      case "div":
        return c > 0 ? corners((x, y) => Math.trunc(x / y)) : undefined;
      case "rem":
        return c > 0 ? [a < 0 ? 1 - d : 0, d - 1] : undefined;
      case "and":
        return c >= 0 ? [0, d] : undefined;
      default:
        return undefined;
    }
  }
}
