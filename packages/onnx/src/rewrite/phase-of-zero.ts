import type { Draft, Rule } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";

const PICKS: readonly unknown[] = ["gather", "transpose", "sliceAxes", "removeAxes"];
/** Exporters take two or three nodes to get at the parts of a spectrum. */
const MOST_PICKS = 4;

function isFromSpectrum(draft: Draft, value: number | undefined, picks = MOST_PICKS): boolean {
  const { operator, inputs = [] } = draft.writer(value) ?? {};
  if (operator === "stft" || operator === "dft") return true;
  return picks > 0 && PICKS.includes(operator) && isFromSpectrum(draft, inputs[0], picks - 1);
}

/**
 * Gives a term of 0 in a spectrum the phase 0. Vocoders take `atan(imaginary / real)`, and count on the rounding errors
 * of ONNX Runtime's transform to keep that from being 0 / 0 where a signal is constant. Ours cancels exactly.
 */
export const phaseOfZero: Rule = {
  operators: ["atan2"],
  apply(draft, { inputs: [tangent, one], outputs }) {
    const parts = draft.writer(tangent, "divide")?.inputs;
    if (!parts?.every((part) => isFromSpectrum(draft, part))) return false;
    const zero = draft.constant(tensor("float32", [], [0]));
    const marks = parts.map((part) => draft.op("equal", [part, zero], {}, { dtype: "bool", shape: [-1] }));
    const ratio = draft.op(
      "select",
      [draft.op("logicalAnd", marks), zero, tangent],
      {},
      { dtype: "float32", shape: [-1] },
    );
    draft.node("atan2", [ratio, one], outputs);
    return true;
  },
};
