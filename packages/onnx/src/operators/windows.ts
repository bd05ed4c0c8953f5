import type { Attributes } from "@kernlet/graph";
import { damaged } from "../errors.ts";
import type { NodeReader } from "../reading/node.ts";

const AUTOMATIC = { "": undefined, NOTSET: undefined, VALID: "valid", SAME_UPPER: "same", SAME_LOWER: "sameLower" };

/** The file lists the starts of all axes and then their ends. Operators take a pair for each axis. */
export function pairsOf(pads: readonly number[]): number[][] {
  if (pads.length % 2 !== 0) throw damaged(`the pads [${pads}] are no pairs`);
  return pads.slice(pads.length / 2).map((after, axis) => [pads[axis], after]);
}

/** How a convolution's or a pool's window moves over `[batches, channels, ...spatial]`. */
export function windowOptions(n: NodeReader): Attributes {
  const given = (name: string): readonly number[] | undefined => [n.ints(name, [])].find((list) => list.length > 0);
  const pads = given("pads");
  const padding = n.choice("auto_pad", AUTOMATIC, "NOTSET") ?? (pads ? pairsOf(pads) : "valid");
  return { channelsFirst: true, padding, strides: given("strides"), dilations: given("dilations") };
}
