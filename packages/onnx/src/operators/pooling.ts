import type { Attributes, Value } from "@kernlet/graph";
import { damaged } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { slideOptions } from "./windows.ts";

const WHOLE_IMAGE = { channelsFirst: true };

function windowOf(n: NodeReader): Attributes {
  return { ...slideOptions(n), window: n.ints("kernel_shape"), roundsUp: n.flag("ceil_mode") || undefined };
}

/** The options of a pool of `[batches, channels, ...spatial]`. */
export function poolOptions(n: NodeReader): Attributes {
  return { channelsFirst: true, ...windowOf(n) };
}

/** The p-norm of each window. */
function norms(n: NodeReader, options: Attributes): Value {
  const [x, p] = [n.input(), n.version < 2 ? n.float("p", 2) : n.int("p", 2)];
  if (!(p > 0)) throw damaged(`p must be above 0, got ${p}`);
  if (p === 2) return n.op("sqrt", [n.op("sumPool", [n.op("multiply", [x, x])], options)]);
  return n.op("pow", [n.op("sumPool", [n.op("pow", [n.op("abs", [x]), p])], options), 1 / p]);
}

export const pooling: Rows = {
  AveragePool: (n) =>
    n.op("averagePool", [n.input()], { ...poolOptions(n), countsPadding: n.flag("count_include_pad") }),
  GlobalAveragePool: (n) => n.op("averagePool", [n.input()], WHOLE_IMAGE),
  GlobalLpPool: (n) => norms(n, WHOLE_IMAGE),
  GlobalMaxPool: (n) => n.op("maxPool", [n.input()], WHOLE_IMAGE),
  LpPool: (n) => norms(n, poolOptions(n)),
  MaxPool(n) {
    const options = { ...windowOf(n), columnMajor: n.flag("storage_order") };
    const largest = n.op("maxPool", [n.input()], poolOptions(n));
    return n.wants(1) ? [largest, n.op("maxPoolPositions", [n.input()], options, "int64")] : largest;
  },
  MaxUnpool: (n) => n.op("maxUnpool", [n.input(0), n.input(1), n.optional(2)], windowOf(n)),
};
