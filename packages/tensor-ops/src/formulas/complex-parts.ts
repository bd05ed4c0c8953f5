import type { Value } from "@kernlet/kerngen";

/** The real and imaginary parts of a complex64, which a kernel loads as an i64. */
export function partsOf(z: Value): [real: Value, imaginary: Value] {
  return [z.to("i32").bitcast("f32"), z.shr(32).to("i32").bitcast("f32")];
}

/** The complex64 with these float32 parts. */
export function complexOf(real: Value, imaginary: Value): Value {
  const [low, high] = [real, imaginary].map((part) => part.bitcast("u32").to("i64"));
  return low.or(high.shl(32));
}

/** The product of two complex64. */
export function complexProduct(left: Value, right: Value): Value {
  const [[a, b], [c, d]] = [left, right].map(partsOf);
  return complexOf(a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c)));
}
