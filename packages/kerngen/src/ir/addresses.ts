import { elementBytes } from "./elements.ts";
import type { Access, Memory } from "./nodes.ts";
import type { Value } from "./value.ts";

/** A byte address as `memory + sum(term * factor) + offset`. */
export interface Address {
  readonly memory: Memory;
  readonly terms: readonly Value[];
  readonly factors: readonly number[];
  readonly offset: number;
  /** Equal for addresses that differ in their offset alone, and so can share a pointer. */
  readonly key: string;
}

/** Past this many steps an index is not worth taking apart, and a sum of shared sums could take forever. */
const MOST_STEPS = 64;

/** Takes an access's index apart through its sums and its products with constants. */
export function addressOf({ memory, element, index }: Access): Address {
  const terms: Value[] = [];
  const factors: number[] = [];
  let offset = 0;
  let steps = 0;

  function collect(value: Value, factor: number): void {
    const { op, args } = value;
    const splits = steps++ < MOST_STEPS;
    if (op === "constant") offset = (offset + Math.imul(value.detail as number, factor)) | 0;
    else if (splits && (op === "add" || op === "sub")) {
      collect(args[0], factor);
      collect(args[1], op === "add" ? factor : -factor);
    } else if (splits && op === "mul" && args[1].op === "constant") {
      collect(args[0], Math.imul(factor, args[1].detail as number));
    } else {
      const at = terms.indexOf(value);
      if (at >= 0) factors[at] += factor;
      else factors[terms.push(value) - 1] = factor;
    }
  }

  collect(index, elementBytes(element));
  let key = memory.role + memory.position;
  for (let i = 0; i < terms.length; i++) key += ` ${terms[i].id}*${factors[i]}`;
  return { memory, terms, factors, offset, key };
}
