import type { SizePlace } from "@kernlet/runtime";
import { SizeNeeded } from "@kernlet/tensor-ops/steps";
import { KernletError, type TensorType } from "@kernlet/tensor-types";
import type { Context, Region, Specialized } from "./context.ts";
import { nameSizes, type Role } from "./naming.ts";

/** Lengths to trace at: a usual one, one for small tables of positions, and two that long windows and strides divide. */
const LENGTHS = [48, 8, 960, 15360];

/** How the open dimensions relate: the size of the nth batch, and the nth length in units of the first. */
const GUESSES: readonly { batch(n: number): number; length(n: number): number }[] = [
  { batch: (n) => 2 * n + 3, length: (n) => n + 1 },
  { batch: () => 3, length: (n) => n + 1 },
  { batch: () => 3, length: () => 1 },
  { batch: () => 1, length: (n) => n + 1 },
  { batch: () => 1, length: () => 1 },
];

/**
 * Compiles one program for all sizes of the dimensions that are -1, if the operators allow it. A file does not say
 * which of those must be equal, so the loosest guess that traces is taken, and the guards hold callers to it.
 */
export function specializeGenerally(
  context: Context,
  region: Region,
  args: readonly (TensorType | null)[],
): Specialized | undefined {
  for (const guess of GUESSES) {
    for (const unit of LENGTHS) {
      let [batches, lengths] = [0, 0];
      const exampleOf = ({ shape }: TensorType): number[] =>
        shape.map((size, axis) =>
          size >= 0 ? size : axis === 0 && shape.length > 1 ? guess.batch(batches++) : unit * guess.length(lengths++),
        );
      const examples = args.map((arg) => arg && { ...arg, shape: exampleOf(arg) });
      const roleOf = (place: SizePlace): Role =>
        !("axis" in place) || args[place.argument]?.shape[place.axis] !== -1
          ? "same"
          : examples[place.argument]?.shape[place.axis] === 1
            ? "pinned"
            : "open";
      try {
        return context.specialize({ ...region, varies: "anything", isSole: true }, nameSizes(examples, roleOf, 1));
      } catch (error) {
        if (!(error instanceof KernletError || error instanceof SizeNeeded)) throw error;
      }
    }
  }
  return undefined;
}
