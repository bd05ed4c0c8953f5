import { type OpenSize, type OpenType, SizeScope } from "@kernlet/tensor-ops/steps";
import type { TensorType } from "@kernlet/tensor-types";

/** An axis of one of a program's arguments. */
export interface Dimension {
  readonly argument: number;
  readonly axis: number;
}

/** The types of a program's arguments, with names in place of the sizes that may differ from run to run. */
export interface Naming {
  readonly types: readonly (OpenType | null)[];
  readonly scope: SizeScope;
  /** Each name, and the dimensions that must all have it. */
  readonly named: readonly { readonly size: OpenSize; readonly places: Dimension[] }[];
  /** The dimensions that could differ, but that this program takes at one size only. */
  readonly fixed: readonly { readonly size: number; readonly place: Dimension }[];
}

/** What becomes of a dimension: it gets a name, it is held to its size by a guard, or it never differs. */
export type Role = "open" | "pinned" | "same";

/**
 * Names the open dimensions. Those of one size share a name, since they are most often meant to be equal, and knowing
 * so lets steps fuse. A run in which they differ fails the guards, and gets a program of its own.
 * @param least What no named size is below.
 */
export function nameSizes(
  args: readonly (TensorType | null)[],
  roleOf: (place: Dimension) => Role = () => "same",
  least = 2,
): Naming {
  const scope = new SizeScope();
  const named = new Map<number, Naming["named"][number]>();
  const fixed: Naming["fixed"][number][] = [];
  const types = args.map((type, argument) => {
    const shape = type?.shape.map((size, axis) => {
      const place = { argument, axis };
      const role = roleOf(place);
      if (role === "pinned") fixed.push({ size, place });
      if (role !== "open") return size;
      const name = named.get(size) ?? { size: scope.name(size, least), places: [] };
      named.set(size, name);
      name.places.push(place);
      return name.size;
    });
    return type && shape ? { dtype: type.dtype, shape, quantization: type.quantization } : null;
  });
  return { types, scope, named: [...named.values()], fixed };
}
