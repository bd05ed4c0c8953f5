import { elementCount } from "@kernlet/tensor-types";
import { expect } from "vitest";
import { tensor } from "../src/index.ts";

export const floats = (shape, values) => tensor("float32", shape, values);
export const ints = (values) => tensor("int32", [values.length], values);

/** Small whole numbers with no short period, so that float32 sums of their products are exact. */
export function pattern(shape, seed = 0) {
  const values = Array.from({ length: elementCount(shape) }, (_, i) => (((i + seed) ** 2 % 101) % 9) - 4);
  return floats(shape, values);
}

/** Every position of a shape, in the order of its data. */
export function positions(shape) {
  return shape.reduce((all, size) => all.flatMap((at) => [...Array(size).keys()].map((i) => [...at, i])), [[]]);
}

/** The element at a position, or `undefined` outside the tensor. */
export function at({ shape, data }, position) {
  if (position.some((i, axis) => i < 0 || i >= shape[axis])) return undefined;
  return data[position.reduce((offset, i, axis) => offset * shape[axis] + i, 0)];
}

export function expectTensor(result, shape, values) {
  expect(result.shape).toEqual(shape);
  expect([...result.data]).toEqual(values.map((value) => expect.closeTo(value, 3)));
}

export function expectCode(run, code) {
  expect(run).toThrow(expect.objectContaining({ name: "KernletError", code }));
}
