import type { Device, ModelReport } from "../engine/reports.ts";
import { byId } from "./dom.ts";
import { showFieldProblem } from "./field-problem.ts";
import { sentence } from "./parts.ts";

const field = byId<HTMLSelectElement>("device");

export const chosenDevice = (): Device => field.value as Device;

/** Reports each choice of a device. */
export function onDevice(changed: () => void): void {
  field.addEventListener("change", changed);
}

/** Shows the device that is in use, and why if another was asked for. */
export function showDevice({ device, deviceProblem }: Pick<ModelReport, "device" | "deviceProblem">): void {
  field.value = device;
  showFieldProblem(field, deviceProblem && `${sentence(deviceProblem)} The model runs on the CPU instead.`);
}
