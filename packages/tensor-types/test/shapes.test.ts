import {
  broadcastShapes,
  broadcastStrides,
  checkShape,
  elementCount,
  normalizeAxis,
  sameShape,
  stridesOf,
} from "@kernlet/tensor-types";
import fc from "fast-check";
import { expect, test } from "vitest";

const coded = (code) => expect.objectContaining({ name: "KernletError", code });
const anyShape = fc.array(fc.nat(3), { maxLength: 4 });
const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);

/** Every position in a shape, in row-major order. */
const positions = (shape) =>
  shape.reduce((all, size) => all.flatMap((start) => Array.from({ length: size }, (_, i) => [...start, i])), [[]]);

test("strides number the positions in row-major order", () => {
  fc.assert(
    fc.property(anyShape, (shape) => {
      const offsets = positions(shape).map((position) => dot(position, stridesOf(shape)));
      expect(offsets).toEqual([...new Array(elementCount(shape)).keys()]);
    }),
  );
});

test("an empty axis empties a shape whose other sizes overflow", () => {
  expect(elementCount([...new Array(30).fill(2 ** 50), 0])).toBe(0);
});

test("shapes broadcast when each axis has at most one size other than 1", () => {
  fc.assert(
    fc.property(fc.array(anyShape, { maxLength: 3 }), (shapes) => {
      const rank = Math.max(0, ...shapes.map((shape) => shape.length));
      const sizes = Array.from({ length: rank }, (_, axis) => [
        ...new Set(shapes.map((shape) => shape.at(axis - rank) ?? 1).filter((size) => size !== 1)),
      ]);
      if (sizes.some((list) => list.length > 1))
        expect(() => broadcastShapes(...shapes)).toThrow(coded("InvalidShape"));
      else expect(broadcastShapes(...shapes)).toEqual(sizes.map(([size = 1]) => size));
    }),
  );
});

test("broadcast strides read the element that a position repeats", () => {
  fc.assert(
    fc.property(anyShape, fc.nat(4), fc.nat(15), (to, dropped, ones) => {
      const from = to.slice(dropped).map((size, axis) => ((ones >> axis) & 1 ? 1 : size));
      const own = positions(from).map(String);
      for (const position of positions(to)) {
        const repeated = position.slice(dropped).map((index, axis) => (from[axis] === 1 ? 0 : index));
        expect(dot(position, broadcastStrides(from, to))).toBe(own.indexOf(String(repeated)));
      }
    }),
  );
  expect(() => broadcastStrides([2], [1])).toThrow(coded("InvalidShape"));
  expect(() => broadcastStrides([1, 2], [2])).toThrow(coded("InvalidShape"));
});

test("shapes are the same only in every size and in rank", () => {
  fc.assert(fc.property(anyShape, anyShape, (a, b) => sameShape(a, b) === (`${a}` === `${b}`) && sameShape(a, [...a])));
});

test("a shape is an array of whole sizes", () => {
  for (const shape of [[-1], [0.5], [NaN], [2 ** 53], [1n], [Symbol()], new Array(1), Int32Array.of(1), 3, null]) {
    expect(() => checkShape(shape)).toThrow(coded("InvalidShape"));
  }
  expect(() => checkShape([1, "2"])).toThrow("got [1, string]");
});

test("an axis may count from the end", () => {
  expect([-3, -1, 0, 2].map((axis) => normalizeAxis(axis, 3))).toEqual([0, 2, 0, 2]);
  for (const axis of [-4, 3, 0.5, NaN]) expect(() => normalizeAxis(axis, 3)).toThrow(coded("InvalidAxis"));
});
