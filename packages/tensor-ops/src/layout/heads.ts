import { invalidShape, requireIntegers, requireRank, requireType } from "../operator/checks.ts";
import { equal, pin } from "../sizes/arithmetic.ts";
import { showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { permute } from "./permute.ts";

const SWAP = [0, 2, 1, 3];

/** Float32 of `[batches, heads, length, size]`, from that or from `[batches, length, heads * size]`. */
export function splitHeads(trace: Trace, name: string, input: Operand, heads?: number): Operand {
  requireType(name, input, "float32");
  requireRank(name, input, 3, 4);
  const [batches, length, width, size] = input.shape;
  if (size !== undefined && (heads === undefined || equal(input.shape[1], heads))) return input;
  requireIntegers(`the number of heads in ${name}`, [heads ?? 0], 1, 1);
  if (size !== undefined || !heads || pin(width) % heads !== 0) {
    throw invalidShape(`${name} of ${showShape(input.shape)} cannot have ${heads} heads`);
  }
  return permute(trace, reshaped(input, [batches, length, heads, pin(width) / heads]), SWAP);
}

/** The reverse of {@link splitHeads}, for a tensor that is to have the same rank as `like`. */
export function mergeHeads(trace: Trace, input: Operand, like: Operand): Operand {
  const [batches, heads, length, size] = input.shape;
  return like.shape.length === 4
    ? input
    : reshaped(permute(trace, input, SWAP), [batches, length, pin(heads) * pin(size)]);
}
