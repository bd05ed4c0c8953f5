import { elementCount, type Shape, type Tensor } from "@kernlet/tensor-types";

/** Repeatable values from `-scale` to `scale`. A fast path for zeros or for equal weights finds none. */
export function noise(shape: Shape, seed: number, scale = 1): Tensor<"float32"> {
  const data = new Float32Array(elementCount(shape));
  let state = Math.imul(seed + 1, 0x9e3779b9);
  for (let i = 0; i < data.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    data[i] = (scale * state) / 2 ** 31;
  }
  return { dtype: "float32", shape, data };
}

/** Weights with their outputs along the first axis, scaled so that values keep their size through many layers. */
export function weights(shape: Shape, seed: number): Tensor<"float32"> {
  return noise(shape, seed, Math.sqrt(6 / elementCount(shape.slice(1))));
}
