import fc from "fast-check";
import { expect, test } from "vitest";
import * as sizes from "../src/sizes/arithmetic.ts";
import { evaluate } from "../src/sizes/polynomial.ts";
import { dependsOn, SizeNeeded, SizeScope } from "../src/sizes/scope.ts";

/** What each function means for plain numbers. */
const PLAIN = {
  plus: (a, b) => a + b,
  minus: (a, b) => a - b,
  times: (a, b) => a * b,
  greater: Math.max,
  lesser: Math.min,
  atLeast: (a, b) => Number(a >= b),
  equal: (a, b) => Number(a === b),
  quotient: (a, b) => Math.floor(a / b),
  quotientUp: (a, b) => Math.ceil(a / b),
  remainder: (a, b) => a - b * Math.floor(a / b),
};

const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 4, depthSize: "large" },
    fc.constantFrom("a", "b", "a", "b", -3, 0, 1, 2, 5, 6),
    fc.tuple(fc.constantFrom("plus", "minus", "times"), tie("expression"), tie("expression")),
    fc.tuple(fc.constantFrom("greater", "lesser", "atLeast", "equal"), tie("expression"), tie("expression")),
    fc.tuple(fc.constantFrom("quotient", "quotientUp", "remainder"), tie("expression"), fc.integer({ min: 1, max: 8 })),
  ),
}));
const example = fc.integer({ min: 1, max: 9 });
const RUNS = Array.from({ length: 144 }, (_, i) => ({ a: i % 12, b: Math.floor(i / 12) }));

function compute(tree, names, functions) {
  if (!Array.isArray(tree)) return names[tree] ?? tree;
  const result = functions[tree[0]](compute(tree[1], names, functions), compute(tree[2], names, functions));
  return typeof result === "object" ? result : Number(result) + 0;
}

function scopeWith(a, b) {
  const scope = new SizeScope();
  return [scope, { a: scope.name(a, 1), b: scope.name(b, 1) }];
}

/** The function that gives sizes their values in a run, unless that fails a guard. */
function valuesIn(scope, { a, b }) {
  const atoms = [a, b];
  for (const { quotient } of scope.atoms.slice(2))
    atoms.push(Math.floor(evaluate(quotient.dividend, atoms) / quotient.divisor));
  const valueAt = (size) => (sizes.isFixed(size) ? size : evaluate(size.terms, atoms)) + 0;
  return [...scope.guards].every((guard) => valueAt(guard) >= 0) ? valueAt : undefined;
}

function unlessPinned(attempt) {
  try {
    return attempt();
  } catch (error) {
    fc.pre(!(error instanceof SizeNeeded));
    throw error;
  }
}

test("a size has the value of its expression in every run that passes the guards, and the example passes", () => {
  const property = fc.property(expression, example, example, (tree, a, b) => {
    const [scope, names] = scopeWith(a, b);
    const size = unlessPinned(() => compute(tree, names, sizes));
    expect(valuesIn(scope, { a, b })(size)).toBe(sizes.exampleOf(size));
    const wrong = RUNS.filter((run) => {
      const value = valuesIn(scope, run)?.(size);
      return value !== undefined && (value !== compute(tree, run, PLAIN) || value < sizes.leastOf(size));
    });
    expect(wrong).toEqual([]);
  });
  fc.assert(property, { numRuns: 1500 });
});

test("a product divides exactly by its factor, and no quotient is called exact that is not", () => {
  const property = fc.property(expression, expression, example, example, (first, second, a, b) => {
    const [, names] = scopeWith(a, b);
    unlessPinned(() => {
      const [x, y] = [first, second].map((tree) => compute(tree, names, sizes));
      fc.pre(x !== 0 && y !== 0);
      expect(sizes.exactQuotient(sizes.times(x, y), y)).toBe(x);
      const exact = sizes.exactQuotient(x, y);
      if (exact !== undefined) expect(sizes.times(exact, y)).toBe(x);
    });
  });
  fc.assert(property, { numRuns: 1000 });
});

test("what can be proved adds no guard", () => {
  const [scope, { a, b }] = scopeWith(4, 4);
  expect(sizes.atLeast(sizes.times(a, b), 1)).toBe(true);
  expect(sizes.equal(sizes.plus(a, 1), a)).toBe(false);
  expect(sizes.quotient(sizes.plus(sizes.times(a, 6), 5), 3)).toBe(sizes.plus(sizes.times(a, 2), 1));
  expect(sizes.quotient(sizes.times(a, b), b)).toBe(a);
  expect(scope.guards.size).toBe(2);
});

test("a divisor that does not go into its dividend is pinned, and the dividend is not", () => {
  const [, { a, b }] = scopeWith(8, 4);
  expect(() => sizes.quotient(a, sizes.quotient(b, 2))).toThrow(
    expect.toSatisfy(({ size }) => dependsOn(size, b) && !dependsOn(size, a)),
  );
});

test.each([
  ["degree", 10, (size, { a }) => sizes.times(size, a)],
  ["terms", 20, (size, { b }, i) => sizes.plus(size, sizes.quotient(b, i + 2))],
  ["coefficient", 60, (size) => sizes.times(size, 2)],
  ["quotients", 1100, (size) => sizes.quotient(sizes.plus(size, 1), 2)],
])("a size that goes on growing in its %s is pinned", (_, steps, grow) => {
  const [, names] = scopeWith(1, 1);
  const growAll = () => Array.from({ length: steps }).reduce((size, _, i) => grow(size, names, i), names.a);
  expect(growAll).toThrow(expect.any(SizeNeeded));
});
