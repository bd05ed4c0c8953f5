import type { CompiledModel } from "@kernlet/runtime";

/**
 * Brings a model of format 1 up to date. Its programs need no change: what format 2 adds to them is optional.
 * It told a table's halves only by their names, and gave state that had no value an empty uint4 tensor.
 */
export function fromFormat1(model: CompiledModel): CompiledModel {
  const state = model.state.map(({ name, initial }) => ({
    name,
    isTable: !name.startsWith("variable "),
    initial: initial?.dtype === "uint4" && initial.shape[0] === 0 ? null : initial,
  }));
  return { ...model, state };
}
