import type { Backend } from "@kernlet/tensor-ops/steps";
import type { Capabilities } from "../capabilities.ts";
import { attend } from "./attention.ts";
import { multiplyBlocks } from "./blocks.ts";
import { convolve } from "./convolution.ts";
import { withCrews } from "./crews.ts";
import { multiplyMatrices } from "./matrices.ts";
import { reduce } from "./reduce.ts";
import { standardize } from "./standardize.ts";
import { convolveDepthwise, pool } from "./windows.ts";

/** The schedules of the hot steps on a GPU. */
export function schedulesFor(capabilities: Capabilities): Omit<Backend, "formula"> {
  return {
    convolve: (trace, convolution) => convolve(trace, convolution, capabilities),
    convolveDepthwise,
    multiplyMatrices: (trace, product) => multiplyMatrices(trace, product, capabilities),
    multiplyBlocks,
    attend: (trace, attention) => attend(trace, attention, capabilities),
    pool,
    withCrews,
    reduce,
    standardize: (trace, input, epsilon, centres) => standardize(trace, input, epsilon, centres, capabilities),
  };
}
