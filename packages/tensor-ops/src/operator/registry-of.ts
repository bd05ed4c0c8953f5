import { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./prepare.ts";

/** A new registry of the operators that some modules export. */
export function registryOf(
  ...sets: readonly Readonly<Record<string, { readonly definition: OperatorDefinition }>>[]
): FuncRegistry<OperatorDefinition> {
  const operators = sets.flatMap((set) => Object.values(set));
  return FuncRegistry.from(new Map(operators.map(({ definition }) => [definition.name, definition])));
}
