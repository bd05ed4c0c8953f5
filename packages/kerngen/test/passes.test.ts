import { compileKernel, constant, defineKernel, elementBytes, exp, printWgsl, tanh } from "@kernlet/kerngen";
import {
  acrossSubgroup,
  barrier,
  inlineKernel,
  legalizeKernel,
  sharedMemory,
  subgroup,
  uniforms,
  workgroups,
} from "@kernlet/kerngen/gpu";
import { describe, expect, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { ARRAYS, interpret, toArray } from "./support/interpreter.ts";
import { PROFILES, randomProgram } from "./support/random-program.ts";
import { runWasm, runWgsl } from "./support/runners.ts";

const programs = (profile, from, count) => Array.from({ length: count }, (_, i) => randomProgram(from + i, profile));
const statementsOf = (block) =>
  (block?.statements ?? []).flatMap((item) => [item, ...[item.head, item.body, item.otherwise].flatMap(statementsOf)]);

/** Runs the legal form of each case, whose parameters may have other elements. */
async function runLegalized(cases, run) {
  const legal = cases.map(({ kernel, arrays }) => {
    const legalized = legalizeKernel(kernel);
    const views = arrays.map((array, i) => new ARRAYS[legalized.parameters[i].element](array.buffer));
    return { kernel: legalized, arrays: views };
  });
  const results = await run(legal);
  return results.map((arrays, i) => arrays.map((array, j) => new cases[i].arrays[j].constructor(array.buffer)));
}

describe("inlineKernel", () => {
  test("gives random programs' results with all their inputs in one buffer, and their outputs in another", () => {
    const cases = programs(PROFILES.wasm, 700, 40);
    const actual = cases.map(({ kernel, arrays }, seed) => {
      const starts = [0];
      for (const { byteLength } of arrays) starts.push(starts.at(-1) + 8 * Math.ceil(byteLength / 8));
      const arena = new Uint8Array(starts.at(-1));
      for (const [i, array] of arrays.entries()) arena.set(new Uint8Array(array.buffer), starts[i]);
      const merged = defineKernel("merged", (k) => {
        const [table, input, output] = [k.input("table", "i32"), k.input("input", "u8"), k.output("output", "u8")];
        const offsetOf = (i) =>
          [starts[i], table.uniform(i), table.uniform(i).div(8).add(3).mul(8).sub(24)][(seed + i) % 3];
        const args = kernel.parameters.map(({ role }, i) => ({
          buffer: role === "input" ? input : output,
          byteOffset: offsetOf(i),
        }));
        k.parallel(kernel.tasks + 2, (task) =>
          k.if(task.ge(2), () => inlineKernel(k, kernel, args, { task: task.sub(2) })),
        );
      });
      compileKernel(merged)(Int32Array.from(starts), arena.slice(), arena);
      return arrays.map((array, i) => new array.constructor(arena.buffer, starts[i], array.length));
    });
    expectSame(cases, actual, cases.map(interpret));
  });

  test("asks a function for the loads that are needed, and takes the caller's scratch", () => {
    const inner = defineKernel("inner", (k) => {
      const [x, y, scratch] = [k.input("x", "i32"), k.output("y", "i32"), k.scratch("i32", 1)];
      k.parallel(x.uniform(9), (task) => {
        k.variable(x.load(8));
        scratch.store(0, x.uniform(2));
        y.store(task, x.load(task).add(scratch.load(0)));
      });
    });
    const asked = [];
    const outer = defineKernel("outer", (k) => {
      const buffer = k.output("y", "i32");
      const tenfold = (index) => {
        asked.push(index.literal);
        return index.mul(10);
      };
      const scratch = { buffer, byteOffset: 4 };
      inlineKernel(k, inner, [tenfold, { buffer, byteOffset: -20 }], { task: constant("i32", 5), scratch });
    });
    const y = new Int32Array(2);
    compileKernel(outer)(y);
    expect([asked, [...y], outer.scratchBytes]).toEqual([[2, 5], [70, 20], 0]);
  });

  test("refuses arguments that do not fit", () => {
    const inner = defineKernel("inner", (k) => k.output("y", "i32").store(0, 1));
    const inline = (args) => () =>
      defineKernel("outer", (k) => inlineKernel(k, inner, args(k), { task: constant("i32", 0) }));
    expect(inline(() => [])).toThrow("takes 1 arguments");
    expect(inline(() => [(index) => index])).toThrow("y is written");
    expect(inline((k) => [{ buffer: k.output("y", "u8"), byteOffset: 2 }])).toThrow("splits an element");
  });
});

describe("legalizeKernel", () => {
  const INTEGERS = [0n, 1n, 7n, 31n, 32n, 33n, 2n ** 31n, 2n ** 32n - 1n, 2n ** 32n, 0x1234_5678_9abc_def1n, 2n ** 63n]
    .concat([2n ** 63n - 1n, 2n ** 56n + 2n ** 32n, 2n ** 56n + 2n ** 32n + 1n, 2n ** 64n - 2n ** 39n - 1n])
    .flatMap((x) => [x, -x]);

  /** Every operation on every two of the integers. */
  function everyOperation(element, toFloat) {
    const ops = "add sub mul div rem min max and or xor shl shr eq ne lt le".split(" ");
    const count = INTEGERS.length;
    const formulas = [
      ...ops.map((op) => (a, b) => a[op](b).to(element)),
      ...["i32", "u32"].map((half) => (a) => a.to(half).to(element)),
      ...(toFloat ? [(a) => a.to("f32").bitcast("u32").to(element), (a) => a.to("f32").mul(-1.5).to(element)] : []),
    ];
    const kernel = defineKernel(element, (k) => {
      const [x, y] = [k.input("x", element), k.output("y", element)];
      k.parallel(count * count, (task) => {
        const [a, b] = [x.load(task.div(count)), x.load(task.rem(count))];
        y.store(
          task.mul(formulas.length),
          formulas.map((formula) => formula(a, b)),
        );
      });
    });
    return { kernel, arrays: [toArray(element, INTEGERS), new ARRAYS[element](count * count * formulas.length)] };
  }

  test("keeps every operation on 64-bit integers exact", async () => {
    const cases = ["i64", "u64"].map((element) => everyOperation(element, true));
    expectSame(cases, await runLegalized(cases, runWasm), runWasm(cases));
  });

  test("keeps them exact in WGSL", async (context) => {
    // WGSL may round a large integer to either of its neighbouring floats.
    const cases = ["i64", "u64"].map((element) => everyOperation(element, false));
    expectSame(cases, await runLegalized(cases, (legal) => runWgsl(context, legal)), runWasm(cases));
  });

  test("gives random programs' results, in types that WGSL has", async () => {
    const cases = ["wasm", "wide"].flatMap((name) =>
      programs({ ...PROFILES[name], without: "f64" }, 800, name === "wasm" ? 80 : 15),
    );
    for (const { kernel } of cases) printWgsl(legalizeKernel(kernel));
    expectSame(cases, await runLegalized(cases, runWasm), cases.map(interpret));
  });

  test("moves an f64, and refuses to compute with one", async () => {
    const map = (formula) =>
      defineKernel("map", (k) => {
        const [x, y] = [k.input("x", "f64"), k.output("y", "f64")];
        k.parallel(3, (i) => y.store(i, formula(k.variable(x.load(i)).get())));
      });
    const kernel = map((x) => x.bitcast("i64").lt(0).select(Math.PI, x));
    const cases = [{ kernel, arrays: [Float64Array.of(1e300, -2, 0.1), new Float64Array(3)] }];
    expect([...(await runLegalized(cases, runWasm))[0][1]]).toEqual([1e300, Math.PI, 0.1]);
    for (const formula of [(x) => x.add(1), (x) => x.lt(0).select(0, x), (x) => x.to("f32").to("f64")]) {
      expect(() => legalizeKernel(map(formula))).toThrow(expect.objectContaining({ code: "Unsupported" }));
    }
  });

  test("reads only the low half of an index, and leaves a legal kernel alone", () => {
    const gather = (element) =>
      defineKernel("gather", (k) => {
        const [indices, x, y] = [k.input("indices", element), k.input("x", "f32"), k.output("y", "f32")];
        k.parallel(8, (i) => y.store(i, x.load(indices.load(i).mul(3).add(1).to("i32"))));
      });
    expect(printWgsl(legalizeKernel(gather("i64"))).match(/indices\[/g)).toHaveLength(1);
    const legal = gather("i32");
    expect(legalizeKernel(legal)).toBe(legal);
  });

  test("divides 64-bit uniforms, in a kernel that computes its number of tasks", async () => {
    const kernel = defineKernel("uniform", (k) => {
      const [x, y] = [k.input("x", "i64"), k.output("y", "i64")];
      k.parallel(x.uniform(0).to("i32"), (i) => y.store(i, x.uniform(1).div(x.uniform(0))));
    });
    const cases = [{ kernel, arrays: [BigInt64Array.of(2n, 2n ** 40n), new BigInt64Array(3)] }];
    expect([...(await runLegalized(cases, runWasm))[0][1]]).toEqual([2n ** 39n, 2n ** 39n, 0n]);
  });

  test("keeps workgroups, barriers, subgroups and uniforms", () => {
    const kernel = defineKernel("grouped", (k) => {
      const [sizes, y, tile] = [uniforms(k, "sizes", "i64"), k.output("y", "i32"), sharedMemory(k, "i64", 8)];
      workgroups(k, 2, 8, (group, member) => {
        tile.store(member, sizes.uniform(1));
        barrier();
        y.store(group.add(subgroup(k).id), acrossSubgroup("add", tile.load(0).to("i32")));
      });
    });
    const { parameters, shared, workgroupSize, body } = legalizeKernel(kernel);
    expect(parameters[0]).toMatchObject({ element: "u32", length: 4, isUniform: true });
    expect([workgroupSize, shared.map(({ element, length }) => elementBytes(element) * length)]).toEqual([8, [64]]);
    expect(statementsOf(body).map(({ op }) => op)).toEqual(expect.arrayContaining(["barrier", "subgroup", "across"]));
  });

  test("hides sums that round, and tests for NaN, from a compiler that reorders floats", async () => {
    const ROUNDER = 1.5 * 2 ** 23;
    const formulas = [
      exp,
      tanh,
      (x) => x.add(0.25).add(ROUNDER).bitcast("i32").and(255).to("f32"),
      (x) => x.add(1).sub(1),
      (x) => x.ne(x).select(7, x),
    ];
    const values = Float32Array.of(0, 1e-9, 0.3, -2.5, 17.25, -90, Infinity, NaN);
    const cases = formulas.map((formula) => ({
      kernel: defineKernel("floats", (k) => {
        const [x, y] = [k.input("x", "f32"), k.output("y", "f32")];
        k.parallel(values.length, (i) => y.store(i, formula(x.load(i))));
      }),
      arrays: [values, new Float32Array(values.length)],
    }));
    expectSame(cases, await runLegalized(cases, runWasm), runWasm(cases));

    const isSum = ({ op, element }) => element === "f32" && (op === "add" || op === "mulAdd");
    const isOpen = (item) =>
      (item.op === "sub" && isSum(item.args[0])) ||
      (isSum(item) && item.args.at(-1).literal === ROUNDER && isSum(item.args[0])) ||
      (item.op === "ne" && item.args[0] === item.args[1]);
    for (const { kernel } of cases) {
      expect([kernel, legalizeKernel(kernel)].map(({ body }) => statementsOf(body).some(isOpen))).toEqual([
        true,
        false,
      ]);
    }
  });
});
