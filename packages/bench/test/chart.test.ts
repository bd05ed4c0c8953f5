import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { headlineChart } from "../src/chart/headline.ts";

const read = (name) => readFileSync(new URL(`../../../docs/${name}`, import.meta.url), "utf8").replaceAll("\r", "");

test("the README's chart shows the figures of docs/performance.md: `pnpm chart` redraws it", () => {
  expect(read("speed.svg")).toBe(headlineChart(read("performance.md")));
});
