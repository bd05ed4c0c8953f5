import { constant, defineKernel, interpretKernel } from "@kernlet/kerngen";
import { expect, test } from "vitest";

/** Numbers are worked out, and anything else is spelled out. */
const TEXT = {
  constant: (literal) => literal,
  apply(op, _, [a, b]) {
    const plain = { add: () => a + b, mul: () => a * b, lt: () => Number(a < b) }[op];
    return plain && (typeof a === "number" && typeof b === "number" ? plain() : `${op}(${a}, ${b})`);
  },
  toNumber: (value) => (typeof value === "number" ? value : undefined),
};

function outputOf(build, input, ...most) {
  const kernel = defineKernel("test", (k) => build(k, k.input("x", "i32"), k.output("y", "i32")));
  const output = [];
  return interpretKernel(kernel, [input, output], TEXT, ...most) ? output : "stuck";
}

test("tasks, loops, branches and variables run on the domain's values", () => {
  const build = (k, x, y) =>
    k.parallel(x.uniform(0), (task) => {
      const [product, count] = [k.variable(x.load(1)), k.variable(constant("i32", 0))];
      k.while(
        () => count.get().lt(task),
        () => {
          product.set(product.get().mul(x.load(2)));
          count.set(count.get().add(1));
        },
      );
      k.if(
        task.lt(1),
        () => y.store(task, 9),
        () => y.store(task, product.get()),
      );
    });
  expect(outputOf(build, [3, 2, 5])).toEqual([9, 10, 50]);
  expect(outputOf(build, [3, "a", "b"])).toEqual([9, "mul(a, b)", "mul(mul(a, b), b)"]);
});

test.each([
  ["an operation that the domain lacks", (_, x, y) => y.store(0, x.load(0).neg())],
  ["an index that is no number", (_, x, y) => y.store(x.load(1), 1)],
  ["an element that is not given", (_, x, y) => y.store(0, x.load(7))],
  ["a vector", (_, x, y) => y.store(0, x.load(0, 2))],
  ["a narrower view", (_, x, y) => y.store(0, x.as("u8").load(0))],
  ["a view as another type", (_, x, y) => y.as("f32").store(0, x.as("f32").load(0).add(1))],
  ["scratch memory", (k, x) => k.scratch("i32", 1).store(0, x.load(0))],
  [
    "a loop with no end",
    (k, x, y) =>
      k.while(
        () => x.load(0).lt(5),
        () => y.store(0, 1),
      ),
  ],
])("%s stops it", (_, build) => {
  expect(outputOf(build, [1, "a"])).toBe("stuck");
});

test("it does no more work than it is told is worth it", () => {
  const build = (k, _, y) => k.loop(100, (i) => y.store(0, i));
  expect([outputOf(build, []), outputOf(build, [], 50)]).toEqual([[99], "stuck"]);
});

test("only an input holds a uniform", () => {
  expect(() => outputOf((_, __, y) => y.uniform(0), [])).toThrow(expect.objectContaining({ code: "InvalidKernel" }));
});
