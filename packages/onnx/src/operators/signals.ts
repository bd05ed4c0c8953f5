import type { Attributes, Value } from "@kernlet/graph";
import type { NodeReader, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";

/** A table of real numbers, in the type that the node asks for. */
function table(n: NodeReader, operator: string, options?: Attributes): Value {
  const dtype = workingType(dataTypeOf(n.int("output_datatype", 1)));
  return n.cast(n.op(operator, n.inputs(), options, dtype === "float64" ? dtype : "float32"), dtype);
}

function cosineWindow(n: NodeReader, ...terms: number[]): Value {
  return table(n, "cosineWindow", { terms, periodic: n.flag("periodic", true) });
}

export const signals: Rows = {
  BlackmanWindow: (n) => cosineWindow(n, 0.42, -0.5, 0.08),
  DFT: (n) =>
    n.op("dft", [n.input(), n.optional(1), n.version < 20 ? [n.int("axis", 1)] : n.optional(2)], {
      inverse: n.flag("inverse"),
      oneSided: n.flag("onesided"),
    }),
  HammingWindow: (n) =>
    n.version < 29
      ? cosineWindow(n, 25 / 46, -21 / 46)
      : cosineWindow(n, n.float("alpha", 0.54), -n.float("beta", 0.46)),
  HannWindow: (n) => cosineWindow(n, 0.5, -0.5),
  MelWeightMatrix: (n) => table(n, "melWeights"),
  STFT: (n) =>
    n.op("stft", [n.input(0), n.input(1), n.optional(2), n.optional(3)], {
      oneSided: n.flag("onesided", true),
      roundedChirp: true,
    }),
};
