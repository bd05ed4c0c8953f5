import type { Index, KernelBuffer, Target, Value } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";

/** How a matrix product multiplies and adds. */
export interface Arithmetic {
  /** How many steps of the depth one instruction takes. */
  readonly group: number;
  /** The registers that a multiply-add needs beside its operands. */
  readonly temporaries: number;
  readonly sumType: "float32" | "int32";
  /** Whether a vector's lanes run along the depth, and so hold one column's sum in parts. */
  readonly isAlongDepth?: boolean;
  /** One group of a row, for every column. `index` counts groups. */
  loadLeft(buffer: KernelBuffer, index: Value, columns: number): Value;
  /** One group of each of several columns. */
  loadRight(buffer: KernelBuffer, index: Index, columns: number): Value;
  accumulate(sum: Value, left: Value, right: Value): Value;
}

function plain(sumType: Arithmetic["sumType"], temporaries: number): Arithmetic {
  return {
    group: 1,
    temporaries,
    sumType,
    loadLeft: (buffer, index) => buffer.load(index),
    loadRight: (buffer, index, columns) => buffer.load(index, columns),
    accumulate: (sum, left, right) => left.mulAdd(right, sum),
  };
}

/** Two 16-bit or four 8-bit products at once. */
function dots(group: 2 | 4): Arithmetic {
  return {
    group,
    temporaries: group === 2 ? 1 : 0,
    sumType: "int32",
    loadLeft: (buffer, index, columns) => buffer.as("i32").load(index).splat(columns).bitcast(buffer.element),
    loadRight: (buffer, index, columns) => buffer.load(index, group * columns, { as: group === 2 ? "i16" : "i8" }),
    // Signed bytes come only with weights that `pairsAlwaysFit`.
    accumulate: (sum, left, right) => sum.addDot(left, right, { pairsFit: left.element === "i8" }),
  };
}

/** The best arithmetic for a left operand of this type: float32, int16, or the target's type for byte dot products. */
export function arithmeticFor(target: Target, { dtype }: Pick<TensorType, "dtype">): Arithmetic {
  if (dtype === "float32") return plain("float32", target.fusedMultiplyAdd ? 0 : 1);
  return target.lanes === 1 ? plain("int32", 1) : dots(dtype === "int16" ? 2 : 4);
}

/** Float arithmetic for a product with too few columns to fill a vector. */
export function alongDepth(target: Target, lanes: number): Arithmetic {
  return {
    ...arithmeticFor(target, { dtype: "float32" }),
    group: lanes,
    isAlongDepth: true,
    loadLeft: (buffer, index) => buffer.load(index.mul(lanes), lanes),
    loadRight: (buffer, index) => buffer.load(index, lanes),
  };
}
