import { elementCount } from "@kernlet/tensor-types";
import { map } from "../../layout/map.ts";
import { perTensor } from "../../operator/checks.ts";
import { pin } from "../../sizes/arithmetic.ts";
import type { Convolution } from "../../trace/backend.ts";
import { deriveConstant, type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { convolveDirect } from "./direct.ts";

/**
 * Convolves an 8-bit input with a constant filter and bias, without widening either. Zero points cannot be taken
 * from bytes first, so they are made up for afterwards:
 * `sum((x - p) * (w - q)) = sum(x * w) - p * sum(w - q) - q * sum(x)`.
 */
export function convolveBytes(trace: Trace, convolution: Convolution): Operand {
  const { input, filter, zeroPoint, bias } = convolution;
  const p = perTensor("input", input).zeroPoint;
  const [outputs, ...window] = filter.shape;
  const depth = elementCount(window);
  const sources = bias ? [filter, bias] : [filter];
  const firsts = deriveConstant(
    sources,
    `bias ${p} ${zeroPoint}`,
    { dtype: "int32", shape: [outputs] },
    (result, weights, given) => {
      for (let output = 0; output < outputs; output++) {
        let sum = -depth * zeroPoint;
        for (let at = output * depth; at < (output + 1) * depth; at++) sum += weights.data[at] as number;
        result[output] = ((given?.data[output] as number | undefined) ?? 0) - p * sum;
      }
    },
  );
  // The instruction takes signed weights.
  const shift = filter.dtype === "uint8" ? 128 : 0;
  const sums = convolveDirect(trace, { ...convolution, zeroPoint: shift, bias: firsts }, p);
  const q = zeroPoint - shift;
  if (q === 0) return sums;

  const groups = pin(input.shape[input.shape.length - 1]) / (window.at(-1) as number);
  const ones = deriveConstant([filter], "ones", { dtype: "int8", shape: [groups, ...window] }, (result) =>
    (result as Int8Array).fill(1),
  );
  const totals = convolveDirect(trace, { ...convolution, filter: ones, zeroPoint: 0, bias: undefined }, p);
  const excess = reshaped(
    map(trace, [totals], totals, (total) => total.mul(q)),
    [...totals.shape, 1],
  );
  const byGroup = reshaped(sums, [...totals.shape, outputs / groups]);
  return reshaped(
    map(trace, [byGroup, excess], sums, (sum, rest) => sum.sub(rest)),
    sums.shape,
  );
}
