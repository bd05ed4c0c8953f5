import type { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./operator/prepare.ts";
import { registryOf } from "./operator/registry-of.ts";
import * as common from "./operators/sets/common.ts";
import * as own from "./operators/sets/onnx.ts";

/** A new registry of the operators that `.onnx` files use. This entry loads no others. */
export function onnxOperators(): FuncRegistry<OperatorDefinition> {
  return registryOf(common, own);
}
