import type { Value } from "@kernlet/graph";
import { type DataType, tensor } from "@kernlet/tensor-types";
import type { NodeReader, Rows } from "../reading/node.ts";
import { dataTypeOf, workingType } from "../tensors/types.ts";

/** Ones in the shape of a value. */
export function onesLike(n: NodeReader, value: Value, dtype: DataType = value.dtype): Value {
  const one = n.cast(n.writer.constant(tensor("int32", [], [1])), dtype);
  return n.op("fill", [n.op("shapeOf", [value], {}, "int64"), one], {}, dtype);
}

export const constants: Rows = {
  Constant(n) {
    if (n.has("value")) return n.tensor("value");
    if (n.has("sparse_value")) return n.tensor("sparse_value", "sparseTensor");
    if (n.has("value_int")) return n.writer.constant(n.int64s("value_int", "int"));
    if (n.has("value_ints")) return n.writer.constant(n.int64s("value_ints", "ints"));
    if (n.has("value_float")) return n.writer.constant(tensor("float32", [], [n.float("value_float")]));
    if (n.has("value_string")) return n.writer.constant(tensor("string", [], [n.string("value_string")]));
    if (n.has("value_strings")) {
      const strings = n.strings("value_strings");
      return n.writer.constant(tensor("string", [strings.length], strings));
    }
    const floats = n.floats("value_floats");
    return n.writer.constant(tensor("float32", [floats.length], floats));
  },
  ConstantOfShape(n) {
    const value = n.has("value") ? n.tensor("value") : n.writer.constant(tensor("float32", [], [0]));
    return n.op("fill", [n.input(), value], {}, value.dtype);
  },
  EyeLike(n) {
    const dtype = n.has("dtype") ? workingType(dataTypeOf(n.int("dtype"))) : n.input().dtype;
    const shift = [n.int("k", 0)];
    const upper = n.op("triangle", [onesLike(n, n.input(), dtype), shift]);
    return n.op("triangle", [upper, shift], { lower: true });
  },
  Range(n) {
    n.ignore("stash_type");
    return n.op("range", n.inputs(), { likeNumpy: true });
  },
};
