import fc from "fast-check";
import { builder, encode } from "flatbuffers/js/flexbuffers.js";
import { expect, test } from "vitest";
import { findInFlexMap } from "../src/format/flexbuffer.ts";
import { failure } from "./helpers.ts";

test("finds the numbers that the reference library wrote, at every width", () => {
  const value = fc.oneof(
    fc.integer({ min: -9, max: 9 }),
    fc.integer({ min: -999, max: 999 }),
    fc.integer(),
    fc.boolean(),
    fc.constantFrom(0.5, -1.25),
  );
  fc.assert(
    fc.property(fc.dictionary(fc.stringMatching(/^[a-c]{1,3}$/), value), (map) => {
      const bytes = encode({ ...map, text: "skip" });
      for (const [key, expected] of Object.entries(map)) expect(findInFlexMap(bytes, key)).toBe(Number(expected));
      for (const key of ["text", "tex", "missing"]) expect(findInFlexMap(bytes, key)).toBeUndefined();
    }),
  );
});

// Kept apart: the JavaScript library writes a float32 wrongly when it shares a map with a float64.
test("reads 64-bit values", () => {
  const bytes = encode({ a: -0.1, b: -(2 ** 40) });
  expect(["a", "b"].map((key) => findInFlexMap(bytes, key))).toEqual([-0.1, -(2 ** 40)]);
});

test("follows indirect numbers", () => {
  const writer = builder();
  writer.startMap();
  writer.addKey("a");
  writer.addInt(-70_000, true);
  writer.addKey("b");
  writer.addFloat(0.25, true);
  writer.end();
  const bytes = writer.finish();
  expect(["a", "b"].map((key) => findInFlexMap(bytes, key))).toEqual([-70_000, 0.25]);
});

test("no bytes are an empty map, and anything else malformed is refused", () => {
  expect(findInFlexMap(new Uint8Array(), "a")).toBeUndefined();
  expect(failure(() => findInFlexMap(encode([1, 2]), "a"))).toMatch(/^InvalidModel/);
  const good = encode({ a: 1, b: 0.5 });
  for (const position of good.keys()) {
    for (let value = 0; value < 256; value++) {
      expect(failure(() => findInFlexMap(good.with(position, value), "b"))).toMatch(/^(InvalidModel|no error)/);
    }
  }
});
