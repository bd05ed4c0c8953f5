import type { SizePlace } from "@kernlet/runtime";
import { type OpenSize, type OpenType, type Size, SizeScope } from "@kernlet/tensor-ops/steps";
import type { Shape, TensorType } from "@kernlet/tensor-types";

/** The types of a program's arguments, with names in place of the sizes that may differ from run to run. */
export interface Naming {
  readonly types: readonly (OpenType | null)[];
  /** The elements of the arguments that are lists of sizes. */
  readonly elements: readonly (readonly Size[] | undefined)[];
  readonly scope: SizeScope;
  /** Each name, and the dimensions that must all have it. */
  readonly named: readonly { readonly size: OpenSize; readonly places: SizePlace[] }[];
  /** The dimensions that could differ, but that this program takes at one size only. */
  readonly fixed: readonly { readonly size: number; readonly place: SizePlace }[];
}

/** What becomes of a dimension: it gets a name, it is held to its size by a guard, or it never differs. */
export type Role = "open" | "pinned" | "same";

/**
 * Names the open dimensions. Those of one size share a name, since they are most often meant to be equal, and knowing
 * so lets steps fuse. A run in which they differ fails the guards, and gets a program of its own.
 * @param least What no named size is below.
 * @param lists The elements of the arguments that are lists of sizes, which are named as dimensions are.
 */
export function nameSizes(
  args: readonly (TensorType | null)[],
  roleOf: (place: SizePlace) => Role = () => "same",
  least = 2,
  lists: readonly (Shape | undefined)[] = [],
): Naming {
  const scope = new SizeScope();
  const named = new Map<number, Naming["named"][number]>();
  const fixed: Naming["fixed"][number][] = [];
  const sizeAt = (place: SizePlace, size: number): Size => {
    const role = roleOf(place);
    if (role === "pinned") fixed.push({ size, place });
    if (role !== "open") return size;
    const name = named.get(size) ?? { size: scope.name(size, least), places: [] };
    named.set(size, name);
    name.places.push(place);
    return name.size;
  };
  const types = args.map((type, argument) => {
    const shape = type?.shape.map((size, axis) => sizeAt({ argument, axis }, size));
    return type && shape ? { dtype: type.dtype, shape, quantization: type.quantization } : null;
  });
  const elements = lists.map((list, argument) => list?.map((size, element) => sizeAt({ argument, element }, size)));
  return { types, elements, scope, named: [...named.values()], fixed };
}
