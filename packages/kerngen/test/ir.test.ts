import { compileKernel, constant, defineKernel, fingerprint, vector } from "@kernlet/kerngen";
import { expect, test } from "vitest";

const failure = (code, message) => expect.objectContaining({ code, message: expect.stringContaining(message) });
const nothing = () => {};
const f32 = (lanes) => constant("f32", 1, lanes);
const i32 = (lanes) => constant("i32", 1, lanes);

test("fingerprints are equal for formulas that compute the same, and for no others", () => {
  const formulas = [
    (a, b) => a.sub(b),
    (a, b) => b.sub(a),
    (a, b) => a.add(b),
    (a) => a.add(0),
    (a) => a.add(-0),
    (a) => a,
    (_, b) => b,
    (a) => a.to("i32"),
    (a) => a.bitcast("i32"),
  ];
  const prints = formulas.map((formula) => fingerprint(["f32", "f32"], formula));
  expect(new Set([...prints, fingerprint(["f64", "f64"], formulas[0])]).size).toBe(formulas.length + 1);
  expect(fingerprint(["f32", "f32"], (x, y) => x.sub(y))).toBe(prints[0]);
});

function escaped(k, make) {
  let made = null;
  k.loop(4, (i) => {
    made = make(i);
  });
  return made;
}

test.each([
  ["expected f32, got i32", () => f32().add(i32())],
  ["f32x2 does not fit 4 lanes", () => f32(4).add(f32(2))],
  ["rem is not defined on f32", () => f32().rem(2)],
  ["sqrt is not defined on i32", () => i32().sqrt()],
  ["mul is not defined on i8", () => constant("i8", 1, 16).mul(2)],
  ["1.5 is not an i32", () => i32().add(1.5)],
  ["i8 exists only in vectors", () => constant("i8", 1)],
  ["f8 is not an element type", (k) => k.input("x", "f8")],
  ["lanes must be a power of two", () => f32(3)],
  ["select needs a bool condition", () => i32().select(f32(), 0)],
  ["a literal needs a value beside it", () => i32().eq(1).select(1, 0)],
  ["narrow types convert in loads and stores", () => i32(4).to("i8")],
  ["cannot bitcast f32 to f64", () => f32().bitcast("f64")],
  ["cannot take lane 4 of f32x4", () => f32(4).lane(4)],
  ["cannot shuffle f32x2 by [0,4]", () => f32(2).shuffle(f32(2), [0, 4])],
  ["a vector is made of scalars", () => vector([f32(2), f32(2)])],
  ["dot product of i8x16 and u8x16", () => i32(4).addDot(constant("i8", 1, 16), constant("u8", 1, 16))],
  ["dot product of i16x4 and i16x4", () => i32(4).addDot(constant("i16", 1, 4), constant("i16", 1, 4))],
  ["input x cannot be written", (k) => k.input("x", "f32").store(0, 1)],
  ["count must be from 1 to 4", (k) => k.input("x", "f32").load(0, 4, { count: 5 })],
  ["cannot load i16x4 from f32", (k) => k.input("x", "f32").load(0, 4, { as: "i16" })],
  ["a scratch length must be", (k) => k.scratch("f32", -1)],
  ["a loop's step must be", (k) => k.loop({ to: 4, step: 0 }, nothing)],
  ["expected bool, got i32", (k) => k.if(i32(), nothing)],
  ["outside the block that made it", (k) => escaped(k, (i) => i).add(2)],
  ["outside the block that made it", (k) => escaped(k, (i) => k.variable(i)).get()],
  ["one parallel range", (k) => k.loop(2, () => k.parallel(2, nothing))],
  ["one parallel range", (k) => k.parallel(2, () => k.parallel(2, nothing))],
  ["belong inside the parallel range", (k) => [k.output("y", "f32").store(0, 1), k.parallel(2, nothing)]],
])("refuses a kernel: %s", (message, build) => {
  expect(() => defineKernel("bad", build)).toThrow(failure("InvalidKernel", message));
});

test("values are computed only while a kernel is built, even after one has failed", () => {
  expect(() => defineKernel("bad", () => f32(3))).toThrow();
  expect(() => f32().add(1)).toThrow(failure("InvalidKernel", "only inside defineKernel"));
});

test("WebAssembly names a vector that it lacks", () => {
  const kernel = defineKernel("wide", (k) => k.output("y", "f32").store(0, f32(8)));
  expect(() => compileKernel(kernel)).toThrow(failure("Unsupported", "f32x8"));
});

test("a compiled kernel checks its arrays", () => {
  const run = compileKernel(defineKernel("one", (k) => k.output("y", "f32").store(0, 1)));
  expect(() => run()).toThrow(failure("InvalidArgument", "takes 1 arrays, got 0"));
  expect(() => run(new Int32Array(1))).toThrow(failure("InvalidType", "f32"));
});

test("arithmetic on constant indices gives what it gives at run time", () => {
  const edges = [0, 1, -1, 7, -7, 2 ** 31 - 1, -(2 ** 31)];
  const pairs = edges.flatMap((a) => edges.map((b) => [a, b]));
  for (const op of ["add", "sub", "mul", "div", "rem", "min", "max"]) {
    const kernel = defineKernel(op, (k) => {
      const [x, ...outputs] = [
        k.input("x", "i32"),
        ...["loaded", "half", "folded"].map((name) => k.output(name, "i32")),
      ];
      for (const [i, [a, b]] of pairs.entries()) {
        outputs[0].store(i, x.load(2 * i)[op](x.load(2 * i + 1)));
        outputs[1].store(i, x.load(2 * i)[op](b));
        outputs[2].store(i, constant("i32", a)[op](b));
      }
    });
    const [loaded, half, folded] = [0, 1, 2].map(() => new Int32Array(pairs.length));
    compileKernel(kernel)(Int32Array.from(pairs.flat()), loaded, half, folded);
    expect([half, folded]).toEqual([loaded, loaded]);
  }
});
