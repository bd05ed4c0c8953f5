import { KernletError } from "kernlet";
import type { NumericData } from "../tensor/arrays.ts";
import type { Tensor } from "../tensor/public.ts";
import type { Fetches } from "./arguments.ts";

const format = ({ type, dims }: Tensor): string => `${type}[${dims.join(", ")}]`;

function checkFits(name: string, output: Tensor, target: Tensor): void {
  if (format(output) === format(target)) return;
  const problem = `output ${JSON.stringify(name)} is ${format(output)}, and its fetch is ${format(target)}`;
  throw new KernletError(output.type === target.type ? "InvalidShape" : "InvalidType", problem);
}

function bytesOf({ buffer, byteOffset, byteLength }: NumericData): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

function copyInto(target: Tensor, output: Tensor): Tensor {
  // The run has written it there.
  if (output.location === "gpu-buffer") return target;
  const { data } = output;
  if (Array.isArray(data)) Object.assign(target.data, data);
  else bytesOf(target.data as NumericData).set(bytesOf(data));
  return target;
}

/** Picks the outputs that were asked for. If one does not fit the caller's tensor, none on the CPU is written. */
export function fetched(outputs: Readonly<Record<string, Tensor>>, fetches: Fetches): Record<string, Tensor> {
  for (const name of Object.keys(outputs)) if (!fetches.has(name)) outputs[name].dispose();
  for (const [name, target] of fetches) if (target) checkFits(name, outputs[name], target);
  return Object.fromEntries(
    [...fetches].map(([name, target]) => [name, target ? copyInto(target, outputs[name]) : outputs[name]]),
  );
}
