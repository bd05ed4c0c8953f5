import fc from "fast-check";
import { expect, test } from "vitest";
import { realFft } from "../src/index.ts";

test.each([1, 2, 7, 100, 257, 512])("gives the sums that define a spectrum of %i samples, and back", async (length) => {
  const fft = await realFft(length);
  const sample = fc.integer({ min: -100, max: 100 }).map((value) => value / 100);
  const check = (samples) => {
    const sums = (wave) =>
      Array.from({ length: (length >> 1) + 1 }, (_, k) =>
        samples.reduce((sum, value, i) => sum + value * wave((-2 * Math.PI * k * i) / length), 0),
      );
    const near = (values) => values.map((value) => expect.closeTo(value, 3));
    const spectrum = fft.forward(samples);
    const signal = fft.inverse(spectrum);
    // Later calls must leave earlier results alone.
    fft.inverse(fft.forward(new Float32Array(length)));
    expect([...spectrum.real]).toEqual(near(sums(Math.cos)));
    expect([...spectrum.imaginary]).toEqual(near(sums(Math.sin)));
    expect([...signal]).toEqual(near(samples));
  };
  fc.assert(fc.property(fc.array(sample, { minLength: length, maxLength: length }), check), { seed: 1, numRuns: 3 });
});

test("refuses wrong lengths", async () => {
  for (const length of [0, 1.5, 2 ** 23])
    await expect(realFft(length)).rejects.toThrow("length must be a whole number");
  const { forward, inverse } = await realFft(4);
  expect(() => forward([1, 2, 3])).toThrow("the samples must be 4 numbers, got 3");
  expect(() => inverse({ real: [1, 2, 3] })).toThrow("imaginary must be 3 numbers, got no list");
});
