// What a session says of its inputs and outputs.
import { KernletError, type WorkerModel } from "kernlet";
import { invalid, lacking, optionsIn } from "../errors.ts";
import { isType } from "../tensor/arrays.ts";
import type { Tensor } from "../tensor/public.ts";
import type { InferenceSession } from "./public.ts";
import type { SessionOptions } from "./settings.ts";

export type Described = InferenceSession.TensorValueMetadata;

/** The sizes that the options give to named dimensions. */
export function overridesIn({ freeDimensionOverrides }: SessionOptions): ReadonlyMap<string, number> {
  const sizes = new Map(Object.entries(optionsIn(freeDimensionOverrides)) as [string, number][]);
  for (const [name, size] of sizes) {
    if (!Number.isInteger(size) || size < 0)
      throw invalid(`freeDimensionOverrides.${name} must be a whole number from 0 up`);
  }
  return sizes;
}

export function describe(
  model: WorkerModel,
  side: "inputs" | "outputs",
  overrides: ReadonlyMap<string, number>,
): Described[] {
  return model[side].map(({ name, dtype, shape }, i) => {
    if (!isType(dtype)) throw lacking(`${JSON.stringify(name)} in this API, which has no tensors of ${dtype}`);
    const names = model.metadata?.[side][i].dimensionNames ?? [];
    const sizeAt = (size: number, axis: number): number | string =>
      size >= 0 ? size : (overrides.get(names[axis]) ?? names[axis] ?? "");
    return { name, isTensor: true, type: dtype, shape: shape.map(sizeAt) };
  });
}

/** The model itself takes any size in a dimension that has been overridden. */
export function checkOverridden({ name, shape }: Described, { dims }: Tensor): void {
  if (shape.every((size, axis) => typeof size === "string" || size === dims[axis])) return;
  const expected = `${JSON.stringify(shape)} under freeDimensionOverrides`;
  throw new KernletError("InvalidShape", `input ${JSON.stringify(name)} must be ${expected}: got [${dims.join()}]`);
}
