import type { Value } from "@kernlet/graph";
import type { NodeReader, Rows } from "../reading/node.ts";
import { windowOptions } from "./windows.ts";

/** The options of a convolution. Its filter's shape gives the window and the number of groups. */
export function convolutionOptions(n: NodeReader): ReturnType<typeof windowOptions> {
  n.ignore("kernel_shape", "group");
  return windowOptions(n);
}

export function convolve(n: NodeReader): Value {
  return n.op("convolution", [n.input(0), n.input(1), n.optional(2)], convolutionOptions(n));
}

export const convolution: Rows = {
  Conv: convolve,
};
