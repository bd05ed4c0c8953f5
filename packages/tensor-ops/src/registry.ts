import type { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./operator/prepare.ts";
import { registryOf } from "./operator/registry-of.ts";
import * as operators from "./registered.ts";

/** A new registry of every operator of this package, to which a caller may add its own. */
export function operatorRegistry(): FuncRegistry<OperatorDefinition> {
  return registryOf(operators);
}
