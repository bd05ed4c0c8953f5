import type { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./operator/prepare.ts";
import { registryOf } from "./operator/registry-of.ts";
import * as common from "./operators/sets/common.ts";
import * as own from "./operators/sets/onnx.ts";
import * as algebra from "./operators/sets/rare/algebra.ts";
import * as attention from "./operators/sets/rare/attention.ts";
import * as blocks from "./operators/sets/rare/blocks.ts";
import * as integers from "./operators/sets/rare/integers.ts";
import * as items from "./operators/sets/rare/items.ts";
import * as matrices from "./operators/sets/rare/matrices.ts";
import * as regions from "./operators/sets/rare/regions.ts";
import * as scattering from "./operators/sets/rare/scattering.ts";
import * as selecting from "./operators/sets/rare/selecting.ts";
import * as signals from "./operators/sets/rare/signals.ts";
import * as spelled from "./operators/sets/rare/spelled-attention.ts";
import * as tables from "./operators/sets/rare/tables.ts";

/** A new registry of the operators that `.onnx` files use. This entry loads no others. */
export function onnxOperators(): FuncRegistry<OperatorDefinition> {
  return registryOf(
    common,
    own,
    scattering,
    attention,
    integers,
    signals,
    regions,
    tables,
    algebra,
    spelled,
    blocks,
    matrices,
    items,
    selecting,
  );
}
