import type { KernelBuilder, Value } from "@kernlet/kerngen";
import { acrossSubgroup, barrier, sharedMemory, subgroup } from "@kernlet/kerngen/gpu";
import { GROUP_SIZE } from "../capabilities.ts";
import { listOf } from "./vectors.ts";

/** Without subgroups, so many threads each combine their part of the values first. */
const GATHERERS = 16;

/** Gives every thread of a workgroup the sum or the greatest of all their floats. All must call it together. */
export type Across = (op: "add" | "max", value: Value) => Value;

/** Declares the memory for {@link Across}, with values of so many lanes. */
export function acrossGroup(k: KernelBuilder, member: Value, lanes: number, hasSubgroups: boolean): Across {
  const shared = sharedMemory(k, "f32", (GROUP_SIZE + GATHERERS) * lanes);
  const load = (place: Value): Value => shared.load(place.mul(lanes), lanes);
  const store = (place: Value, value: Value): void => shared.store(place.mul(lanes), value);
  const combineFrom = (op: "add" | "max", first: number, count: Value | number): Value => {
    const total = k.variable(shared.load(first * lanes, lanes));
    k.loop({ from: 1, to: count }, (other) => total.set(total.get()[op](load(other.add(first)))));
    return total.get();
  };
  if (hasSubgroups) {
    const own = subgroup(k);
    return (op, value) => {
      const part = acrossSubgroup(op, value);
      k.if(own.member.eq(0), () => store(own.id, part));
      barrier();
      const total = combineFrom(op, 0, own.count);
      barrier();
      return total;
    };
  }
  // Each of the two barriers also keeps the next call from overwriting what this one has yet to read.
  return (op, value) => {
    store(member, value);
    barrier();
    k.if(member.lt(GATHERERS), () => {
      const parts = listOf(GROUP_SIZE / GATHERERS, (i) => load(member.add(i * GATHERERS)));
      store(
        member.add(GROUP_SIZE),
        parts.reduce((a, b) => a[op](b)),
      );
    });
    barrier();
    return combineFrom(op, GROUP_SIZE, GATHERERS);
  };
}
