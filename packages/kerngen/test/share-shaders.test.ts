import { constant, defineKernel, elementBytes, printWgsl } from "@kernlet/kerngen";
import { shareShaders, uniforms } from "@kernlet/kerngen/gpu";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { ARRAYS, interpret } from "./support/interpreter.ts";
import { runSharedShaders, runWgsl } from "./support/runners.ts";

/** A strided and padded sum of windows, whose numbers may be 0 and 1. */
function windows({ name = "windows", tasks = 5, stride = 1, pad = 0, width = 6, step = 1, scale = 1, op = "add" }) {
  const kernel = defineKernel(name, (k) => {
    const [x, y] = [k.input(`${name} x`, "f32"), k.output(`${name} y`, "f32")];
    k.parallel(tasks, (task) => {
      const sum = k.variable(constant("f32", 0));
      k.loop({ to: width, step }, (i) => {
        const at = task.mul(stride).sub(pad).add(i);
        k.if(at.ge(0), () => sum.set(sum.get()[op](x.load(at))));
      });
      y.store(task, sum.get().mul(scale));
    });
  });
  return { kernel, arrays: [Float32Array.from({ length: 400 }, (_, i) => i % 17), new Float32Array(80)] };
}

const share = (cases) => shareShaders(cases.map(({ kernel }) => kernel));

test("kernels that differ in numbers and names share a shader, and run right", async (context) => {
  const cases = [
    windows({}),
    windows({ op: "max" }),
    windows({ name: "other", tasks: 70, stride: 3, pad: 2, width: 9, step: 2, scale: -0.25 }),
    windows({ tasks: 1, pad: 1 }),
  ];
  expect(share(cases).uses.map(({ shader }) => shader)).toEqual([0, 1, 0, 0]);
  expectSame(cases, await runSharedShaders(context, cases), cases.map(interpret));
});

test("equal literals stay in the text", () => {
  const { shaders, uses } = share([windows({ scale: 2.5 }), windows({ name: "other", scale: 2.5 })]);
  expect(shaders).toEqual([expect.stringContaining("2.5f")]);
  expect(shaders[0]).not.toContain("@binding(2)");
  expect(uses.map(({ literals }) => literals.length)).toEqual([0, 0]);
});

test("literals that vary together share a word, and so do offsets at a fixed distance", () => {
  const unrolled = (size) =>
    defineKernel("unrolled", (k) => {
      const y = k.output("y", "i32");
      k.parallel(size, (task) => [0, 1, 2, 3, 4].map((i) => y.store(task.mul(size).add(size + i), task)));
    });
  expect(shareShaders([7, 9].map(unrolled)).uses.map(({ literals }) => [...literals])).toEqual([
    [7, 0, 0, 0],
    [9, 0, 0, 0],
  ]);
});

test("sums that are too long to take apart are shared too", async (context) => {
  const cases = [3, 5].map((factor) => {
    const kernel = defineKernel("long", (k) => {
      const [x, y] = [k.input("x", "i32"), k.output("y", "i32")];
      let [a, b] = [x.load(0), x.load(1)];
      for (let i = 0; i < 40; i++) [a, b] = [a.mul(factor).add(b), a.sub(b).add(i * factor + 1)];
      y.store(0, [a, b]);
    });
    return { kernel, arrays: [Int32Array.of(4, -9), new Int32Array(2)] };
  });
  expect(share(cases).shaders).toHaveLength(1);
  expectSame(cases, await runSharedShaders(context, cases), cases.map(interpret));
});

describe("the arrays of a shader", () => {
  const copy = (element, access) =>
    defineKernel("copy", (k) => {
      const [x, y] = [k.input("x", element), k.output("y", element)];
      k.parallel(3, (task) => access(x, y, task, k));
    });
  const arraysOf = (shader) => [...shader.matchAll(/storage.*: array<(.*)>;/g)].map(([, cell]) => cell).join(" ");
  const move = (from, to) => (x, y, task) => y.store(task.mul(8).add(to), x.load(task.mul(8).add(from), 4));

  test.each([
    ["vec4<f32> vec4<f32>", "f32", move(4, 0)],
    ["f32 vec4<f32>", "f32", move(2, 0)],
    ["vec4<f32> f32", "f32", (x, y, task) => [move(0, 0)(x, y, task), y.store(task.mul(8).add(5), x.load(task))]],
    ["vec4<f32> vec4<f32>", "f32", (x, y, _, k) => k.loop({ to: 16, step: 4 }, (i) => y.store(i, x.load(i, 4)))],
    ["f32 f32", "f32", (x, y, _, k) => k.loop({ from: 2, to: 16, step: 4 }, (i) => y.store(i, x.load(i, 4)))],
    ["vec4<u32> vec4<u32>", "i8", (x, y, task) => move(0, 0)(x.as("i32"), y.as("i32"), task)],
    ["u32 u32", "i8", move(1, 4)],
    ["u32 atomic<u32>", "i8", move(4, 2)],
    ["u32 u32", "i16", move(0, 2)],
  ])("are %s for %s (%#)", (expected, element, access) => {
    expect(arraysOf(shareShaders([copy(element, access)]).shaders[0])).toBe(expected);
  });

  test("stay vectors where offsets come from the literals", () => {
    const { shaders } = shareShaders([copy("f32", move(4, 0)), copy("f32", move(0, 4))]);
    expect(shaders.map(arraysOf)).toEqual(["vec4<f32> vec4<f32>"]);
  });

  test("are no vectors in printWgsl, whose buffers are padded to 4 bytes only", () => {
    expect(arraysOf(printWgsl(copy("f32", move(4, 0))))).toBe("f32 f32");
  });
});

describe.concurrent("any mix of accesses gives the interpreter's results", () => {
  const INTEGERS = ["i8", "u8", "i16", "u16", "i32"];
  const [TASKS, BYTES_FOR_MOVE] = [3, 128];
  const often = (usual, ...others) => fc.constantFrom(usual, usual, usual, ...others);
  const side = fc.record({ view: fc.constantFrom(...INTEGERS), skew: often(0, 1, 2) });
  const move = fc.record({ from: side, to: side, lanes: often(4, 1, 2), parts: often(1, 2), short: often(0, 1, 2) });
  const plan = fc.record({
    source: fc.constantFrom(...INTEGERS),
    isUniform: fc.boolean(),
    saturate: fc.boolean(),
    moves: fc.array(move, { minLength: 1, maxLength: 2 }),
  });

  function caseOf({ source, isUniform, saturate, moves }, shift) {
    const bytes = TASKS * moves.length * BYTES_FOR_MOVE;
    const length = bytes / elementBytes(source);
    const kernel = defineKernel(JSON.stringify({ source, isUniform, moves }), (k) => {
      const [x, y] = [isUniform ? uniforms(k, "x", source, length) : k.input("x", source), k.output("y", "u8")];
      k.parallel(TASKS, (task) =>
        moves.forEach(({ from, to, lanes, parts, short }, i) => {
          const at = ({ view, skew }) =>
            task
              .add(i * TASKS)
              .mul(BYTES_FOR_MOVE / elementBytes(view))
              .add(skew + shift);
          const count = Math.max(1, lanes - short);
          const value = x.as(from.view).load(at(from), lanes, { count });
          y.as(to.view).store(at(to), [value, value.neg()].slice(0, parts), { saturate });
        }),
      );
    });
    const content = Uint8Array.from({ length: bytes }, (_, i) => i * 89 + 5);
    return { kernel, arrays: [new ARRAYS[source](content.buffer), content.map((byte) => ~byte)] };
  }

  for (const [name, run, shifts] of [
    ["printWgsl", runWgsl, [0]],
    ["shareShaders", runSharedShaders, [0, 8]],
  ]) {
    test(`in ${name}`, async (context) => {
      const cases = fc.sample(plan, 40).flatMap((item) => shifts.map((shift) => caseOf(item, shift)));
      expectSame(cases, await run(context, cases), cases.map(interpret));
    });
  }
});
