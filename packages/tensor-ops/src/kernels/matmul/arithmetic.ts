import type { Index, KernelBuffer, Target, Value } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";

/** How a matrix product multiplies and adds. */
export interface Arithmetic {
  /** How many steps of the depth one instruction takes. */
  readonly group: number;
  /** The registers that a multiply-add needs beside its operands. */
  readonly temporaries: number;
  readonly sumType: "float32" | "int32";
  /** One group of a row, for every lane. `index` counts groups. */
  loadLeft(buffer: KernelBuffer, index: Index, lanes: number): Value;
  /** One group of each of `lanes` columns. */
  loadRight(buffer: KernelBuffer, index: Index, lanes: number): Value;
  accumulate(sum: Value, left: Value, right: Value): Value;
}

function plain(sumType: Arithmetic["sumType"], temporaries: number): Arithmetic {
  return {
    group: 1,
    temporaries,
    sumType,
    loadLeft: (buffer, index) => buffer.load(index),
    loadRight: (buffer, index, lanes) => buffer.load(index, lanes),
    accumulate: (sum, left, right) => left.mulAdd(right, sum),
  };
}

const PAIRS: Arithmetic = {
  group: 2,
  temporaries: 1,
  sumType: "int32",
  loadLeft: (buffer, index, lanes) => buffer.as("i32").load(index).splat(lanes).bitcast("i16"),
  loadRight: (buffer, index, lanes) => buffer.load(index, 2 * lanes, { as: "i16" }),
  accumulate: (sum, left, right) => sum.addDot(left, right),
};

/** The best arithmetic for a left operand of this type: float32, or int16 for quantized values. */
export function arithmeticFor(target: Target, { dtype }: Pick<TensorType, "dtype">): Arithmetic {
  if (dtype === "float32") return plain("float32", target.fusedMultiplyAdd ? 0 : 1);
  return target.lanes === 1 ? plain("int32", 1) : PAIRS;
}
