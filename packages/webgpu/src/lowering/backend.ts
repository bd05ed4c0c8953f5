import { formulaWithoutFloat64 } from "@kernlet/tensor-ops/scheduling";
import type { Backend, Trace } from "@kernlet/tensor-ops/steps";
import type { Capabilities } from "../capabilities.ts";
import { schedulesFor } from "../schedules/schedules.ts";
import { isPortable } from "./parts.ts";
import { suitsGpu } from "./place.ts";

type Schedule = (trace: Trace, ...rest: never[]) => unknown;

/** A GPU's own kernel cannot run on the CPU. So one that is beyond the GPU's limits is taken back, for a portable one. */
function withinLimits(schedule: Schedule, capabilities: Capabilities): Schedule {
  return (trace, ...rest) => {
    const first = trace.steps.length;
    const result = schedule(trace, ...rest);
    const own = trace.steps.slice(first).filter((step) => step.kind === "kernel");
    if (own.every((step) => isPortable(step) || suitsGpu(step, capabilities))) return result;
    trace.steps.length = first;
    return undefined;
  };
}

/** What operators hand their hot steps to. */
export function backendFor(capabilities: Capabilities): Backend {
  const schedules = Object.entries(schedulesFor(capabilities));
  return {
    ...Object.fromEntries(schedules.map(([name, schedule]) => [name, withinLimits(schedule, capabilities)])),
    formula: formulaWithoutFloat64,
  };
}
