import { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./operator/prepare.ts";
import * as operators from "./registered.ts";

/** A new registry of every operator of this package, to which a caller may add its own. */
export function operatorRegistry(): FuncRegistry<OperatorDefinition> {
  return FuncRegistry.from(Object.values(operators).map(({ definition }) => [definition.name, definition]));
}
