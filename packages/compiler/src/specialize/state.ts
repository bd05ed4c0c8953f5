import type { Variable } from "@kernlet/graph";
import type { CompiledModel } from "@kernlet/runtime";
import { KernletError, quote } from "@kernlet/tensor-types";

/** Where a graph's variables lie in the list of state tensors. A table takes two places: its keys and its values. */
export class StateLayout {
  readonly tensors: CompiledModel["state"][number][] = [];
  private readonly places = new Map<string, number>();

  constructor(variables: readonly Variable[]) {
    for (const { name, kind, initial } of variables) {
      this.places.set(`${kind} ${name}`, this.tensors.length);
      for (const part of kind === "table" ? ["keys", "values"] : ["variable"]) {
        this.tensors.push({
          name: `${part} ${name}`,
          isTable: kind === "table",
          initial: initial?.() ?? null,
        });
      }
    }
  }

  placeOf(kind: Variable["kind"], name: string): number {
    const place = this.places.get(`${kind} ${name}`);
    if (place !== undefined) return place;
    throw new KernletError(
      "InvalidModel",
      `${quote(name)} is no ${kind === "table" ? "table" : "variable"} of the model`,
    );
  }
}
