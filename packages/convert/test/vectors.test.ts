import { readFileSync } from "node:fs";
import { convert } from "@kernlet/convert";
import { numericTypes } from "@kernlet/tensor-types";
import { expect, test } from "vitest";
import { canonical, convertPattern, fromPatterns, toPatterns } from "./reference.ts";

const { types, rows } = JSON.parse(readFileSync(new URL("vectors/convert.json", import.meta.url), "utf8"));
const column = (from, index) => rows[from].map((row) => BigInt(`0x${row[index]}`));

test.each(numericTypes)("the vectors from %s hold for convert and for the reference", (from) => {
  const inputs = column(from, 0);
  for (const to of numericTypes) {
    const expected = column(from, types.indexOf(to) + 1).map((pattern) => canonical(to, pattern));
    expect(toPatterns(convert(fromPatterns(from, inputs), to)), `to ${to}`).toEqual(expected);
    const reference = inputs.map((pattern) => convertPattern(pattern, from, to));
    expect(reference, `reference to ${to}`).toEqual(expected);
  }
});
