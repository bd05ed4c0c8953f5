import { type Element, fingerprint, type Kernel } from "@kernlet/kerngen";
import {
  type Emitted,
  emit,
  identity,
  isFixed,
  type KernelStep,
  loadedElement,
  type Mapping,
  type MapStep,
} from "@kernlet/tensor-ops/steps";
import type { CodeBuilder, Settings } from "../settings.ts";

/** A kernel that has been added to the code, under the name that it has there. */
type Added = Pick<Kernel, "name" | "scratchBytes"> & Pick<Emitted, "tasks" | "sizes">;

/**
 * Text that is equal for two formulas only if they compute the same.
 * @param first The types that the formula takes before its sources.
 */
export function formulaKey({ sources, formula }: Mapping, first: Element[] = []): string {
  const loaded = sources.map(({ element }) => loadedElement(element));
  return formula === identity ? "" : fingerprint([...first, ...loaded], formula);
}

function mappingKey(mapping: Mapping, first?: Element[]): string {
  const { shape, sources, destination, overflow, wide } = mapping;
  const views = [...sources, destination].map(
    ({ element, strides, offset }) => `${element} ${strides} ${isFixed(offset) || offset}`,
  );
  return `${shape} ${views} ${overflow} ${wide} ${formulaKey(mapping, first)}`;
}

/** Text that is equal for two steps only if their kernels are. */
export function kernelKey(step: MapStep | KernelStep): string | undefined {
  if (step.kind === "map") return mappingKey(step.mapping);
  const { name, inputs, outputs, recipe, epilogue } = step;
  if (!recipe) return undefined;
  const types = [...inputs, ...outputs].map(({ dtype }) => dtype);
  return `${name} ${types} ${JSON.stringify(recipe.settings)} ${epilogue && mappingKey(epilogue, [recipe.result])}`;
}

/** Adds steps' kernels to `code`. Building them is most of a load's time, so a layer that repeats is built once. */
export function kernelCache(code: CodeBuilder, { target, optimize }: Settings): (step: MapStep | KernelStep) => Added {
  const known = new Map<string | undefined, Added>();
  return (step) => {
    const key = optimize ? kernelKey(step) : undefined;
    const found = known.get(key);
    if (found) return found;
    const { kernel, tasks, sizes } = emit(step, target);
    const added = { name: code.add(kernel), tasks, sizes, scratchBytes: kernel.scratchBytes };
    if (key !== undefined) known.set(key, added);
    return added;
  };
}
