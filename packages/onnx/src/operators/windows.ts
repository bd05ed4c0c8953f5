import type { Attributes } from "@kernlet/graph";
import { damaged } from "../errors.ts";
import type { NodeReader } from "../reading/node.ts";

const AUTOMATIC = { "": undefined, NOTSET: undefined, VALID: "valid", SAME_UPPER: "same", SAME_LOWER: "sameLower" };

/** The file lists the starts of all axes and then their ends. Operators take a pair for each axis. */
export function pairsOf(pads: readonly number[]): number[][] {
  if (pads.length % 2 !== 0) throw damaged(`the pads [${pads}] are no pairs`);
  return pads.slice(pads.length / 2).map((after, axis) => [pads[axis], after]);
}

/** An attribute with a number for each axis. An empty list stands for none. */
export function perAxis(n: NodeReader, name: string): readonly number[] | undefined {
  const list = n.ints(name, []);
  return list.length > 0 ? list : undefined;
}

/** How a window moves over the spatial axes. */
export function slideOptions(n: NodeReader): Attributes {
  const pads = perAxis(n, "pads");
  const padding = n.choice("auto_pad", AUTOMATIC, "NOTSET") ?? (pads ? pairsOf(pads) : "valid");
  return { padding, strides: perAxis(n, "strides"), dilations: perAxis(n, "dilations") };
}

/** How a convolution's or a pool's window moves over `[batches, channels, ...spatial]`. */
export function windowOptions(n: NodeReader): Attributes {
  return { channelsFirst: true, ...slideOptions(n) };
}
