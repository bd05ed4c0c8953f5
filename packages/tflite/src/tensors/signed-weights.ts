import type { GraphBuilder, Value } from "@kernlet/graph";
import { bytesOf, type Quantization, tensorFromBytes } from "@kernlet/tensor-types";

/** So that weights which several operators share stay one constant. */
const signedConstants = new WeakMap<Value, number>();

/** TensorFlow Lite never reads the zero point of such weights. */
function centred(quantization: Quantization): Quantization {
  if (quantization.axis === undefined) return { ...quantization, zeroPoint: 0 };
  return { ...quantization, zeroPoint: quantization.zeroPoint.map(() => 0) };
}

/** The value that holds the bytes of a uint8 value as int8. Other operators may still read those as they are typed. */
export function asSignedWeights(builder: GraphBuilder, value: number): number {
  const given = builder.values[value];
  const { name, dtype, shape, quantization, read } = given;
  if (dtype !== "uint8") return value;
  const signed: Value = { name, dtype: "int8", shape, quantization: quantization && centred(quantization) };
  if (!read) return builder.op("bitcast", [value], {}, signed);
  const index =
    signedConstants.get(given) ?? builder.value({ ...signed, read: () => tensorFromBytes(signed, bytesOf(read())) });
  signedConstants.set(given, index);
  return index;
}
