import { fileURLToPath } from "node:url";
import { compareOutputs, compareTensor, loadCases } from "@kernlet/conformance";
import { tensor, typeInfo } from "@kernlet/tensor-types";
import { expect, test } from "vitest";

const expecting = (value, atol = 0, rtol = 0) => ({ name: "y", tensor: value, atol, rtol });
const scalar = (dtype, value) => tensor(dtype, [], dtype === "float16" ? Uint16Array.of(value) : [value].flat());

test.each([
  // dtype, got, want, atol, rtol, whether they agree
  ["float32", 10.5, 8, 0.5, 0.25, true],
  ["float32", 10.501, 8, 0.5, 0.25, false],
  ["float32", -5.499, -8, 0.5, 0.25, false],
  ["float32", -0, 0, 0, 0, true],
  ["float32", NaN, NaN, 0, 0, true],
  ["float32", NaN, 1, 9, 9, false],
  ["float32", 1, NaN, 9, 9, false],
  ["float32", Infinity, Infinity, 0, 0, true],
  ["float32", -Infinity, Infinity, 9, 9, false],
  ["float32", 3e38, Infinity, 9, 9, false],
  ["float32", Infinity, 3e38, 9, 9, false],
  ["int8", 4, 3, 1, 0, true],
  ["int8", -128, 127, 1, 0, false],
  ["bool", 0, 1, 0, 0, false],
  ["int64", 2n ** 62n + 1n, 2n ** 62n, 0, 0, false],
  ["int64", 2n ** 62n + 1n, 2n ** 62n, 1, 0, true],
  ["float16", 0x8000, 0, 0, 0, true],
  ["float16", 0x7e00, 0xfe01, 0, 0, true],
  ["float16", 0x7c00, 0x7e00, 9, 9, false],
  ["float16", 0x3c01, 0x3c00, 2 ** -10, 0, true],
  ["float16", 0x3c02, 0x3c00, 2 ** -10, 0, false],
  ["float16", 0x03ff, 0x0400, 2 ** -24, 0, true],
  ["float16", 0x03fe, 0x0400, 2 ** -24, 0, false],
  ["complex64", [3, 4], [0, 0], 5, 0, true],
  ["complex64", [3, 4], [0, 0], 4.9, 0, false],
  ["complex64", [1, 10], [0, 10], 0, 0.1, true],
  ["complex64", [1, NaN], [1, 1], 9, 9, false],
  ["string", "é", "é", 0, 0, true],
  ["string", "1", "1.0", 9, 9, false],
])("%s %s against %s, atol %s and rtol %s: %s", (dtype, got, want, atol, rtol, agree) => {
  expect(compareTensor(scalar(dtype, got), expecting(scalar(dtype, want), atol, rtol)) === undefined).toBe(agree);
});

test("reports the worst element", () => {
  const want = expecting(tensor("float32", [2, 3], [1, 2, 3, 4, 5, 6]), 0.25);
  expect(compareTensor(tensor("float32", [2, 3], [1.5, 2, 3, 7, 5, 5]), want)).toBe(
    "3 of 6 values wrong; worst at [1, 0]: got 7, want 4, tolerance 0.25",
  );
});

test("catches a wrong shape, dtype, length, name or count", () => {
  const value = tensor("int32", [2], [1, 2]);
  const want = expecting(value);
  expect(compareTensor({ ...value, shape: [1, 2] }, want)).toMatch(/wrong shape/);
  expect(compareTensor(tensor("float32", [2], [1, 2]), want)).toMatch(/wrong dtype/);
  expect(compareTensor({ ...value, data: Int32Array.of(1, 2, 3) }, want)).toMatch(/not a valid tensor/);
  expect(compareTensor(undefined, want)).toMatch(/not a valid tensor/);
  expect(compareOutputs([want], [want])).toEqual([]);
  for (const got of [[{ name: "z", tensor: value }], [], [want, want]]) {
    expect(compareOutputs(got, [want])).toEqual([expect.stringMatching(/wrong output names/)]);
  }
});

function withLastValueSpoiled(original) {
  const { dtype, data } = structuredClone(original);
  const last = data.length - 1;
  if (dtype === "string") data[last] += "?";
  else if (dtype === "float16") data[last] = data[last] === 0x3c00 ? 0 : 0x3c00;
  else if (dtype.startsWith("float") || dtype === "complex64") data.fill(Number.isNaN(data[last]) ? 0 : NaN, -1);
  else if (typeof data[last] === "bigint") data[last] ^= 1n;
  else data[last] ^= 1 << (typeInfo(dtype).bits - 1);
  return { ...original, data };
}

test("every recorded output matches itself, and no longer does with one value spoiled", () => {
  const cases = [...loadCases(fileURLToPath(new URL("../cases", import.meta.url)))];
  expect(cases.length).toBeGreaterThan(1700);
  for (const { name, runs } of cases) {
    for (const output of runs.flatMap(({ outputs }) => outputs)) {
      expect(compareTensor(output.tensor, output), name).toBeUndefined();
      if (output.tensor.data.length === 0) continue;
      expect(compareTensor(withLastValueSpoiled(output.tensor), output), name).toMatch(/^1 of/);
    }
  }
});
