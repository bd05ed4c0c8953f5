import * as ops from "@kernlet/tensor-ops";
import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const operators = { ...ops };
const vector = (dtype, values) => tensor(dtype, [values.length], values);
const floats = (values) => vector("float32", values);
const list = ({ data }) => [...data];

const SPECIAL = [NaN, Infinity, -Infinity, 0, -0, 1, -1, 2, -3, 0.5, -0.5, 1e-42, 3e38].map(Math.fround);
const COUNT = 4001;
const anyBits = (seed) => [
  ...new Float32Array(Int32Array.from(fc.sample(fc.noBias(fc.integer()), { numRuns: COUNT, seed })).buffer),
];
const spread = (most, step) => Array.from({ length: COUNT }, (_, i) => Math.fround(most * Math.sin(i * step)));
const xs = [...SPECIAL.flatMap((x) => SPECIAL.map(() => x)), ...anyBits(1), ...spread(9, 1)];
const ys = [...SPECIAL.flatMap(() => SPECIAL), ...anyBits(2), ...spread(30, 1.7)];

/** The inputs whose result is more than `ulps` units in the last place from the exact one. */
function misses(results, exact, ulps, dtype = "float32") {
  const [round, unit, least] = dtype === "float32" ? [Math.fround, 2 ** -23, 2 ** -149] : [Number, 2 ** -52, 0];
  return list(results).flatMap((got, i) => {
    const want = round(exact(xs[i], ys[i]));
    const isNear =
      Number.isFinite(want) && want !== 0 && Math.abs(got - want) <= ulps * Math.max(unit * Math.abs(want), least);
    return Object.is(got, want) || isNear ? [] : [{ x: xs[i], y: ys[i], got, want }];
  });
}

describe("float formulas over the whole range", () => {
  test.each([
    ["log", 2, ops.log],
    ["exp", 3, ops.exp],
    ["sin", 1, ops.sin],
    ["cos", 1, ops.cos],
  ])("%s is within %i ulps", (name, ulps, operator) => {
    expect(misses(operator(floats(xs)), Math[name], ulps)).toEqual([]);
  });

  describe.each(["float32", "float64"])("in %s", (dtype) => {
    test.each("acos acosh asin asinh atanh cosh exp expm1 log log1p sinh tanh".split(" "))(
      "%s is within 8 ulps",
      (name) => {
        expect(misses(operators[name](vector(dtype, xs)), Math[name], 8, dtype)).toEqual([]);
      },
    );

    test("erf follows its series, and reaches 1", () => {
      const exact = (x) => {
        if (!(Math.abs(x) < 6)) return Math.sign(x);
        let sum = 1;
        for (let n = 200; n > 0; n--) sum = 1 + (sum * x * x) / (n + 0.5);
        return (2 / Math.sqrt(Math.PI)) * x * sum * Math.exp(-x * x);
      };
      expect(misses(ops.erf(vector(dtype, xs)), exact, dtype === "float32" ? 4 : 32, dtype)).toEqual([]);
      expect(list(ops.erf(vector(dtype, [-1e9, -6, 6, 1e9])))).toEqual([-1, -1, 1, 1]);
    });

    test("floatRemainder is exact", () => {
      expect(misses(ops.floatRemainder(vector(dtype, xs), vector(dtype, ys)), (x, y) => x % y, 0, dtype)).toEqual([]);
    });
  });

  test.each(["sin", "cos"])("%s in float64 is within 1e-14", (name) => {
    const angles = spread(1e12, 1).map((x, i) => x / 1.01 ** i);
    const errors = list(operators[name](vector("float64", angles))).map((got, i) =>
      Math.abs(got - Math[name](angles[i])),
    );
    expect(Math.max(...errors)).toBeLessThan(1e-14);
  });

  test.each(["float32", "float64"])("atan2 in %s is within 3 ulps", (dtype) => {
    expect(misses(ops.atan2(vector(dtype, xs), vector(dtype, ys)), Math.atan2, 3, dtype)).toEqual([]);
  });

  test("gelu is within 1e-6 of the integral that defines it", () => {
    const density = (t) => Math.exp((-t * t) / 2) / Math.sqrt(2 * Math.PI);
    const exact = (x) => {
      let simpson = density(0) - density(x);
      for (let i = 1; i <= 1000; i++) simpson += (i % 2 ? 4 : 2) * density((x * i) / 1000);
      return x * (0.5 + (simpson * x) / 3000);
    };
    const points = spread(9, 1);
    const results = list(ops.gelu(floats(points)));
    expect(points.filter((x, i) => !(Math.abs(results[i] - exact(x)) <= 1e-6))).toEqual([]);
    expect(list(ops.gelu(floats([3e38, -3e38, NaN])))).toEqual([Math.fround(3e38), -0, NaN]);
  });

  test("pow is within 1 ulp, and exact on whole numbers", () => {
    const exact = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);
    expect(misses(ops.pow(floats(xs), floats(ys)), exact, 1)).toEqual([]);
    expect(list(ops.pow(floats([3, 10, -7, 81]), floats([15, 7, 5, 0.5])))).toEqual([3 ** 15, 1e7, -16807, 9]);
  });

  test("floorMod is exact", () => {
    const exact = (x, y) => (x % y !== 0 && x % y < 0 !== y < 0 ? (x % y) + y : x % y);
    const unsignedZeros = (values) => values.map((x) => Math.fround(x) + 0);
    const results = list(ops.floorMod(floats(xs), floats(ys)));
    expect(unsignedZeros(results)).toEqual(unsignedZeros(xs.map((x, i) => exact(x, ys[i]))));
  });
});

describe("integers", () => {
  const [a, b] = [vector("int32", [7, -7, 7, -7, -(2 ** 31)]), vector("int32", [2, 2, -2, -2, -1])];

  test("divide rounds toward zero, and floorDivide down", () => {
    expect(list(ops.divide(a, b))).toEqual([3, -3, -3, 3, -(2 ** 31)]);
    expect(list(ops.floorDivide(a, b))).toEqual([3, -4, -4, 3, -(2 ** 31)]);
    expect(list(ops.floorMod(a, b))).toEqual([1, 1, -1, -1, 0]);
  });

  test.each([
    ["divide", ops.divide],
    ["floorDivide", ops.floorDivide],
    ["floorMod", ops.floorMod],
  ])("%s by zero is an error, and works afterwards", (_, operator) => {
    expect(() => operator(a, vector("int32", [0]))).toThrow(/division by zero/);
    expect(operator(a, vector("int32", [1])).shape).toEqual([5]);
  });

  test("pow wraps, and refuses a negative exponent", () => {
    const powers = ops.pow(vector("int32", [3, -1, 0]), vector("int32", [41, 2 ** 31 - 1, 0]));
    expect(list(powers)).toEqual([Number(BigInt.asIntN(32, 3n ** 41n)), -1, 1]);
    expect(() => ops.pow(a, b)).toThrow(/0 or more, got -1/);
  });

  test("shiftRight limits its count, and ignores a quantization", () => {
    const bytes = { ...vector("uint8", [255, 255, 255]), quantization: { scale: 0.5, zeroPoint: 3 } };
    expect(list(ops.shiftRight(bytes, vector("uint8", [1, 7, 40])))).toEqual([127, 1, 1]);
    expect(list(ops.shiftRight(vector("int64", [-8n]), vector("int64", [-1n, 2n, 99n])))).toEqual([-8n, -2n, -1n]);
  });
});

test("strings are compared and selected", () => {
  const [a, b] = [vector("string", ["a", "", "c"]), vector("string", ["c"])];
  expect(list(ops.equal(a, b))).toEqual([0, 0, 1]);
  expect(list(ops.select(vector("bool", [0, 1, 1]), a, b))).toEqual(["c", "", "c"]);
});

test("select picks columns, or rows", () => {
  const [mask, a, b] = [vector("bool", [1, 0]), tensor("int8", [2, 2], [1, 2, 3, 4]), tensor("int8", [], [-9])];
  expect(list(ops.select(mask, a, b))).toEqual([1, -9, 3, -9]);
  expect(list(ops.select(mask, a, b, { byRow: true }))).toEqual([1, 2, -9, -9]);
});

test("complex numbers multiply, and their magnitude does not overflow", () => {
  const z = tensor("complex64", [3], [1, 2, -3, 0.5, 3 * 2 ** 100, -4 * 2 ** 100]);
  expect(list(ops.multiply(z, tensor("complex64", [], [0, 1])))).toEqual([-2, 1, -0.5, -3, 2 ** 102, 3 * 2 ** 100]);
  expect(ops.complexAbs(z).data[2]).toBe(5 * 2 ** 100);
});

test("bitcast adds and removes an axis", () => {
  const bytes = ops.bitcast(floats([1]), { output: { dtype: "uint8" } });
  expect(bytes).toEqual(tensor("uint8", [1, 4], [0, 0, 0x80, 0x3f]));
  expect(ops.bitcast(bytes, { output: { dtype: "float32" } })).toEqual(floats([1]));
});

test("bucketize counts the boundaries that are not above each value", () => {
  for (const boundaries of [[], [1], [-3, 0, 0, 2, 2, 2, 7]]) {
    const expected = xs.map((x) => boundaries.filter((boundary) => !(x < boundary)).length);
    expect(list(ops.bucketize(floats(xs), { boundaries }))).toEqual(expected);
  }
});

test.each([
  ["InvalidType", () => ops.log(vector("int32", [1]))],
  ["InvalidType", () => ops.less(vector("string", ["a"]), vector("string", ["b"]))],
  ["InvalidType", () => ops.bitcast(floats([1]), { output: { dtype: "bool" } })],
  ["InvalidShape", () => ops.bitcast(floats([1, 2, 3]), { output: { dtype: "int64" } })],
  ["InvalidShape", () => ops.addAll([floats([1, 2]), floats([1])])],
  ["InvalidArgument", () => ops.bucketize(floats([1]), { boundaries: [2, 1] })],
  ["InvalidArgument", () => ops.fakeQuantize(floats([1]), { min: 1, max: 1 })],
])("bad call %# raises %s", (code, call) => {
  expect(call).toThrow(expect.objectContaining({ code }));
});
