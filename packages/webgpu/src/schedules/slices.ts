// Inference has few rows and long sums, so a thread for each result would leave most of a GPU idle. A sum is therefore
// split into slices, one for each of several threads, which add up through the workgroup's memory.
import type { Index, KernelBuilder, Value } from "@kernlet/kerngen";
import { barrier, sharedMemory, workgroups } from "@kernlet/kerngen/gpu";
import { asValue, launched, quotientUp, usualOf } from "@kernlet/tensor-ops/scheduling";
import { indexOf, parallel, type Size } from "@kernlet/tensor-ops/steps";
import { GROUP_SIZE } from "../capabilities.ts";

/** With this many threads, a large GPU has work for every core while others wait for memory. */
const ENOUGH_THREADS = 2 ** 17;
/** Fewer slices do not pay for their barrier. */
const LEAST_SLICES = 4;

/** How some items, each with sums of its own, are spread over threads. */
export interface Slicing {
  readonly items: Size;
  readonly slices: number;
  /** The items of a workgroup. */
  readonly perGroup: number;
  /** Whether neighbouring threads take neighbouring steps of one item, and not one step of neighbouring items. */
  readonly isAlongSteps?: boolean;
}

/** Runs `body` for this thread's share of so many steps. */
export type EachStep = (steps: Size | Value, body: (step: Value) => void) => void;

/** A thread's sums for an item, and what becomes of each when the slices have been combined. */
export interface Sums {
  readonly partials: readonly Value[];
  finish(which: Index, total: Value): void;
}

export function powerOfTwoBelow(most: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(most, 1)));
}

/** Splits until there are enough threads, while each has at least two steps. */
export function slicingFor(items: Size, steps: Size, mostSlices: number = GROUP_SIZE): Slicing {
  const wanted = powerOfTwoBelow(Math.min(mostSlices, usualOf(steps) / 2, (2 * ENOUGH_THREADS) / usualOf(items)));
  const slices = wanted < LEAST_SLICES ? 1 : wanted;
  return { items, slices, perGroup: GROUP_SIZE / slices };
}

function stepCount(steps: Size | Value): Value {
  return typeof steps === "object" && "lanes" in steps ? steps : asValue(indexOf(steps));
}

/** Writes the parallel range of a kernel in which `work` gives each item's sums. */
export function inSlices(
  k: KernelBuilder,
  { items, slices, perGroup, isAlongSteps }: Slicing,
  combine: (total: Value, partial: Value) => Value,
  work: (item: Value, eachStep: EachStep) => Sums,
): void {
  const alone = (item: Value): void => {
    const { partials, finish } = work(item, (steps, body) => k.loop(stepCount(steps), body));
    for (const [which, total] of partials.entries()) finish(which, total);
  };
  if (slices === 1 && perGroup === GROUP_SIZE) {
    parallel(k, items, alone);
    return;
  }
  workgroups(k, launched(quotientUp(items, perGroup)), GROUP_SIZE, (group, member) => {
    const [place, slice] = isAlongSteps
      ? [member.div(slices), member.rem(slices)]
      : [member.rem(perGroup), member.div(perGroup)];
    const item = group.mul(perGroup).add(place);
    const isBusy = item.lt(indexOf(items)).and(slice.lt(slices));
    if (slices === 1) {
      k.if(isBusy, () => alone(item));
      return;
    }
    // An idle thread must reach the barrier too, so it takes no steps of the first item.
    const { partials, finish } = work(isBusy.select(item, group.mul(perGroup)), (steps, body) => {
      const count = stepCount(steps)
        .add(slices - 1)
        .sub(slice)
        .div(slices);
      k.loop(isBusy.select(count, 0), (turn) => body(turn.mul(slices).add(slice)));
    });
    const [{ element, lanes }] = partials;
    const shared = sharedMemory(k, element, partials.length * GROUP_SIZE * lanes);
    const placeOf = (which: Index, thread: Value): Value => asValue(which).mul(GROUP_SIZE).add(thread).mul(lanes);
    for (const [which, partial] of partials.entries()) shared.store(placeOf(which, member), partial);
    barrier();
    const [first, distance] = isAlongSteps ? [place.mul(slices), 1] : [place, perGroup];
    const gather = (which: Value): void => {
      const total = k.variable(shared.load(placeOf(which, first), lanes));
      k.loop({ from: 1, to: slices }, (other) =>
        total.set(combine(total.get(), shared.load(placeOf(which, other.mul(distance).add(first)), lanes))),
      );
      finish(which, total.get());
    };
    // There are at least as many slices as sums, so each sum has a thread.
    k.if(isBusy.and(slice.lt(partials.length)), () => gather(slice));
  });
}
