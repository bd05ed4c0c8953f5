import { expect, test } from "vitest";
import { tensor, walkTrees } from "../src/index.ts";
import { expectCode, floats, ints } from "./helpers.ts";

/** Both ways from the first branch may reach leaf 1, and NaN goes to leaf 0. */
const sound = { roots: [0], branches: [0, 1, ~1, ~0, 1, ~0, ~1, ~0], leaves: [0, 1, 2], targets: [0, 1] };

function walk(change: Partial<typeof sound> = {}) {
  const { roots, branches, leaves, targets } = { ...sound, ...change };
  const rows = floats([4, 2], [0, 0, 0, 5, 5, 0, Number.NaN, 5]);
  const tests = [tensor("int32", [2, 4], branches), floats([2, 2], [-1, 1, -1, 1])] as const;
  return walkTrees(rows, ints(roots), ...tests, ints(leaves), ints(targets), floats([2], [3, 7]), { targetCount: 2 });
}

test("branches may share a leaf", () => {
  expect([...walk().data]).toEqual([3, 0, 0, 7, 0, 7, 3, 0]);
});

test.each([
  { roots: [2] },
  { branches: sound.branches.with(5, 1) },
  { branches: sound.branches.with(7, ~2) },
  { branches: sound.branches.with(0, -1) },
  { leaves: [0, 1, 3] },
  { targets: [0, 2] },
])("refuses tables with %j", (change) => {
  expectCode(() => walk(change), "InvalidArgument");
});
