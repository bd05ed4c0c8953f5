import fc from "fast-check";
import { expect, test } from "vitest";
import { compileKernel, defineKernel, exp, log, tanh } from "../src/index.ts";

const kernelOf = (formula, element = "f32") =>
  defineKernel("function", (k) => {
    const data = k.output("data", element);
    data.store(0, formula(data.load(0)));
  });

test.each([
  ["exp", exp],
  ["log", log],
  ["tanh", tanh],
])("%s agrees with Math's on any float32, and takes nothing else", (name, formula) => {
  const run = compileKernel(kernelOf(formula));
  const values = fc.oneof(
    fc.float(),
    fc.integer({ min: -9e6, max: 9e6 }).map((x) => Math.fround(x / 1e5)),
  );
  fc.assert(
    fc.property(values, (x) => {
      const [data, expected] = [Float32Array.of(x), Math.fround(Math[name](x))];
      run(data);
      if (Number.isFinite(expected))
        expect(Math.abs(data[0] - expected)).toBeLessThan(1e-6 * Math.abs(expected) + 1e-44);
      else expect(data[0]).toBe(expected);
    }),
    { numRuns: 2000, examples: [[0], [-1], [Infinity], [-Infinity], [NaN]] },
  );
  expect(() => kernelOf(formula, "f64")).toThrow(`${name} takes f32`);
});
