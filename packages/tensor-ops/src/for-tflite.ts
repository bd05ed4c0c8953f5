import type { FuncRegistry } from "@kernlet/func-registry";
import type { OperatorDefinition } from "./operator/prepare.ts";
import { registryOf } from "./operator/registry-of.ts";
import * as common from "./operators/sets/common.ts";
import * as blocks from "./operators/sets/rare/blocks.ts";
import * as detection from "./operators/sets/rare/detection.ts";
import * as lookup from "./operators/sets/rare/lookup.ts";
import * as neighbourhoods from "./operators/sets/rare/neighbourhoods.ts";
import * as recurrent from "./operators/sets/rare/recurrent.ts";
import * as scattering from "./operators/sets/rare/scattering.ts";
import * as selecting from "./operators/sets/rare/selecting.ts";
import * as sound from "./operators/sets/rare/sound.ts";
import * as own from "./operators/sets/tflite.ts";

/** A new registry of the operators that `.tflite` files use. This entry loads no others. */
export function tfliteOperators(): FuncRegistry<OperatorDefinition> {
  return registryOf(common, own, scattering, recurrent, sound, detection, lookup, blocks, selecting, neighbourhoods);
}
