import { loadModel, rateProfile } from "kernlet";
import { expect, test } from "vitest";
import { denseLayer, waves } from "./models.ts";

test("a profile is summed by label, and rated against the cores in use", () => {
  const entry = (label, milliseconds, multiplyAdds) => ({
    label,
    kernel: "k",
    calls: 1,
    milliseconds,
    share: milliseconds / 10,
    multiplyAdds,
    bytes: 4,
  });
  const entries = [entry("A", 1, 1000), entry("B", 6, 0), entry("A", 3, 7000)];
  const { operators, total } = rateProfile(entries, { ceiling: 4e6, threads: 2 });
  expect(operators).toMatchObject([
    { label: "B", operator: "B", ofCeiling: 0 },
    { label: "A", calls: 2, share: 0.4, multiplyAddsPerSecond: 2e6, ofCeiling: 0.25 },
  ]);
  expect(total).toMatchObject({ milliseconds: 10, share: 1, ofCeiling: 0.1 });
});

test("a kernel of fused operators counts for the one that takes its time", () => {
  const entries = [
    ["A + B", "A", 1],
    ["B + A", "A", 4],
    ["A + B", "B", 2],
  ].map(([label, operator, milliseconds]) => ({ label, operator, milliseconds }));
  const { byOperator, operators, kernels } = rateProfile(entries, { ceiling: 1 });
  expect(kernels).toMatchObject(entries);
  expect(byOperator).toMatchObject([
    { label: "A", operator: "A", milliseconds: 5 },
    { label: "B", operator: "B", milliseconds: 2 },
  ]);
  expect(operators).toMatchObject([
    { label: "B + A", operator: "A", milliseconds: 4 },
    { label: "A + B", operator: "B", milliseconds: 3 },
  ]);
});

test("the ceiling is measured unless it is given", async () => {
  const entries = (await loadModel(denseLayer())).profile([waves(128 * 128)], { milliseconds: 1 });
  const { ceiling, total } = rateProfile(entries);
  expect(ceiling).toSatisfy((rate) => rate > 0 && rate < Infinity);
  expect(total.ofCeiling).toBe(total.multiplyAddsPerSecond / ceiling);
});

test.each([{ threads: 0 }, { ceiling: Number.NaN }])("%o is refused", (options) => {
  expect(() => rateProfile([], options)).toThrow(`${Object.keys(options)} must be`);
});
