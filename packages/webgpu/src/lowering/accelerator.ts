import { type Accelerator, type Block, flowOf } from "@kernlet/compiler/core";
import type { HostStep, Step, Storage } from "@kernlet/tensor-ops/steps";
import { type Capabilities, MOST_STORAGE_BUFFERS } from "../capabilities.ts";
import { bundle } from "./bundle.ts";
import { newCode } from "./code.ts";
import { dispatchOf, type Setting } from "./dispatch.ts";
import { bindingCount, canFail, partOf, type Unit } from "./parts.ts";
import { place } from "./place.ts";
import { withoutRepeats } from "./repeats.ts";
import { stage } from "./stage.ts";

function mayHalt(step: Step): boolean {
  if (step.kind !== "host") return canFail(step);
  return flowOf(step)?.blocks.some(({ steps }) => steps.some(mayHalt)) ?? false;
}

/** Results share their memory with cells inside a branch or a loop, so each step there keeps its place. */
function arrangeFlow(step: HostStep, setting: Setting): Step {
  const flow = flowOf(step);
  const inner = (own: Step): Step =>
    own.kind === "host" ? arrangeFlow(own, setting) : dispatchOf([partOf(own)], setting);
  const blocks = flow?.blocks.map((block): Block => ({ ...block, steps: block.steps.map(inner) }));
  return { ...step, options: { ...flow, blocks } };
}

function arrange(steps: readonly Step[], outlasts: (storage: Storage) => boolean, capabilities: Capabilities): Step[] {
  const setting = { ...capabilities, mayHalt: steps.some(mayHalt) };
  const arranged: Step[] = [];
  const line: Unit[] = [];
  const endLine = (): void => {
    for (const units of bundle(line.splice(0), capabilities)) arranged.push(dispatchOf(units, setting));
  };
  for (const item of stage(steps, outlasts, capabilities)) {
    if ("step" in item) line.push(item);
    else {
      endLine();
      arranged.push(arrangeFlow(item, setting));
    }
  }
  endLine();
  return arranged;
}

/** How the compiler takes steps to dispatches. */
export function acceleratorFor(capabilities: Capabilities): Accelerator {
  return {
    place: (steps, results) => withoutRepeats(place(steps, capabilities), results),
    takes: (step) => step.kind === "host" || step.onCpu || bindingCount([step], capabilities) <= MOST_STORAGE_BUFFERS,
    arrange: (steps, outlasts) => arrange(steps, outlasts, capabilities),
    newCode,
  };
}
