import type { Value } from "@kernlet/graph";
import { type DataType, typeInfo } from "@kernlet/tensor-types";
import { damaged, Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";
import { isFloat } from "./formulas.ts";

const LARGEST_FLOAT8: { readonly [D in DataType]?: number } = { float8_e4m3fn: 448, float8_e5m2: 57344 };

/** Rounds to a type, and gives the result in the type that the graph computes in. */
export function roundTo(n: NodeReader, x: Value, dtype: DataType): Value {
  return n.cast(n.cast(x, dtype), workingType(dtype));
}

function toText(n: NodeReader, x: Value): Value {
  const wide = isFloat(x) ? "float64" : x.dtype === "uint64" ? x.dtype : "int64";
  return n.op("formatNumbers", [n.cast(x, wide)], {}, "string");
}

function cast(n: NodeReader, dtype: DataType): Value {
  // The mode applies to float8_e8m0 alone.
  n.ignore("round_mode");
  const largest = n.flag("saturate", true) && LARGEST_FLOAT8[dtype];
  let x = n.input();
  if (x.dtype === dtype) return x;
  if (dtype === "string") return toText(n, x);
  const { kind, bits } = typeInfo(dtype);
  if (x.dtype === "string") x = n.op("parseNumbers", [x], {}, kind === "float" ? "float64" : "int64");
  if (largest) x = n.op("clip", [x.dtype === "float64" ? x : n.cast(x, "float32")], { min: -largest, max: largest });
  // A float that a narrow integer cannot hold wraps, as it does in ONNX Runtime.
  if (isFloat(x) && kind.endsWith("int") && bits < 32) x = n.cast(x, "int32");
  return roundTo(n, x, dtype);
}

export const casts: Rows = {
  BitCast(n) {
    const [x, dtype] = [n.input(), dataTypeOf(n.int("to"))];
    const [from, to] = [x.dtype, dtype].map((type) => (type === "bool" ? 8 : typeInfo(type).bits));
    // Nothing tells any more whether it was a float16 or a bfloat16.
    if (x.dtype === "float32" && to === 16) throw new Unsupported("an input that is a float of 16 bits");
    if (from !== to) throw damaged(`${x.dtype} and ${dtype} differ in size`);
    // A cast between integers keeps the bits, and also takes those types that do not fill a byte.
    if (from === 4) return n.cast(x, dtype);
    const bytes = x.dtype === "bool" ? n.cast(x, "uint8") : x;
    return n.cast(n.op("bitcast", [bytes], {}, dtype === "bool" ? "uint8" : dtype), workingType(dtype));
  },
  Cast: (n) => cast(n, dataTypeOf(n.int("to"))),
  CastLike: (n) => cast(n, n.input(1).dtype),
};
