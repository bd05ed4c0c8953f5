import { bytesOf, type NumericType, type Tensor, typeInfo } from "@kernlet/tensor-types";
import { holdsEveryValue } from "../formulas/convert-value.ts";
import { SMALL_FLOATS } from "../formulas/small-floats.ts";

/** Whether `TypedArray.set` takes this pair of different types and follows our rules for it. */
function setAgrees(from: NumericType, to: NumericType): boolean {
  if (SMALL_FLOATS[from] || SMALL_FLOATS[to] || from.endsWith("int64") !== to.endsWith("int64")) return false;
  const { kind, bits } = typeInfo(to);
  if (kind === "float") return true;
  return typeInfo(from).kind !== "float" && (bits >= 8 || holdsEveryValue(to, from));
}

/** Converts by the engine's own copy, which beats staging for a kernel, if it is right. Says whether it did. */
export function copyNatively(input: Tensor<NumericType>, output: Tensor<NumericType>): boolean {
  const [from, to] = [input.dtype, output.dtype];
  if (from !== to && !setAgrees(from, to)) return false;
  const keepsBits = from === to || (typeInfo(to).kind !== "float" && typeInfo(to).bytes === typeInfo(from).bytes);
  if (keepsBits) bytesOf(output).set(bytesOf(input));
  else (output.data as Float64Array).set(input.data as Float64Array);
  return true;
}
