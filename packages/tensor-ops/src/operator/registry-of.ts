import { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./prepare.ts";

/** A module that exports operators. */
type OperatorSet = Readonly<Record<string, { readonly definition: OperatorDefinition }>>;

/** A set that few models need: the names of its operators with spaces between, and how to import it. */
type RareSet = readonly [names: string, load: () => Promise<OperatorSet>];

/** Gives a maker of registries that have at least those of a format's operators that are named. */
export type ImportOperators = (names: ReadonlySet<string>) => Promise<() => FuncRegistry<OperatorDefinition>>;

/** A new registry of the operators that some modules export. */
export function registryOf(...sets: readonly OperatorSet[]): FuncRegistry<OperatorDefinition> {
  const operators = sets.flatMap((set) => Object.values(set));
  return FuncRegistry.from(new Map(operators.map(({ definition }) => [definition.name, definition])));
}

export function importing(usual: readonly OperatorSet[], rare: readonly RareSet[]): ImportOperators {
  return async (wanted) => {
    const needed = rare.filter(([names]) => names.split(" ").some((name) => wanted.has(name)));
    const sets = await Promise.all(needed.map(([, load]) => load()));
    return () => registryOf(...usual, ...sets);
  };
}
