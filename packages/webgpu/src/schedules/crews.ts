import { Value } from "@kernlet/kerngen";
import { barrier, sharedMemory, workgroups } from "@kernlet/kerngen/gpu";
import { type Crews, launched } from "@kernlet/tensor-ops/scheduling";
import type { Trace } from "@kernlet/tensor-ops/steps";
import { GROUP_SIZE } from "../capabilities.ts";
import { addWithTraits } from "./traits.ts";

/** A workgroup for each task. */
const inWorkgroups: Crews = (k, tasks, body) =>
  workgroups(k, launched(tasks), GROUP_SIZE, (task, member) => {
    const share: typeof k.loop = (range, each) => {
      const { from = 0, to, step = 1 } = typeof range === "number" || range instanceof Value ? { to: range } : range;
      k.loop({ from: member.mul(step).add(from), to, step: step * GROUP_SIZE }, each);
      barrier();
    };
    body(task, {
      memory: (element, length) => sharedMemory(k, element, length),
      share,
      inPieces: (length, _, each) => share(length, (at) => each(at, 1)),
      wait: barrier,
    });
  });

export function withCrews(trace: Trace, add: (crews: Crews) => void): true {
  addWithTraits(trace, () => add(inWorkgroups), { hasCrews: true });
  return true;
}
