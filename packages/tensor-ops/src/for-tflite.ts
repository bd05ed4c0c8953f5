import type { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./operator/prepare.ts";
import { registryOf } from "./operator/registry-of.ts";
import * as common from "./operators/sets/common.ts";
import * as own from "./operators/sets/tflite.ts";

/** A new registry of the operators that `.tflite` files use. This entry loads no others. */
export function tfliteOperators(): FuncRegistry<OperatorDefinition> {
  return registryOf(common, own);
}
