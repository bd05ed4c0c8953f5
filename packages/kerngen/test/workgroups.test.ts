import {
  compileKernel,
  constant,
  defineKernel,
  interpretKernel,
  printC,
  printOpenCl,
  printWgsl,
} from "@kernlet/kerngen";
import {
  acrossSubgroup,
  barrier,
  sharedMemory,
  shareShaders,
  subgroup,
  uniforms,
  workgroups,
} from "@kernlet/kerngen/gpu";
import { describe, expect, test } from "vitest";
import { expectSame } from "./support/compare.ts";
import { halves, reversal, rowSums, subgroupReduction } from "./support/gpu-examples.ts";
import { runC, runOpenCl, runSharedShaders, runWasm, runWgsl } from "./support/runners.ts";
import { needCommand, withFiles } from "./support/tools.ts";

const failure = (code, message) => expect.objectContaining({ code, message: expect.stringContaining(message) });
const check = (cases, actual) =>
  expectSame(
    cases,
    actual,
    cases.map(({ expected }) => expected),
  );

describe.concurrent("workgroups give JavaScript's results", () => {
  const common = () => [rowSums(5, 40, 2), reversal("f32", 4), reversal("i8", 1)];
  const all = () => [
    ...common(),
    rowSums(2, 21, 0.5),
    ...[
      ["i32", 1],
      ["u8", 4],
      ["i8", 2],
      ["i16", 1],
      ["i16", 2],
      ["u16", 4],
    ].map((type) => reversal(...type)),
    subgroupReduction("max", "f32"),
    subgroupReduction("add", "i32"),
    subgroupReduction("min", "i32"),
  ];
  for (const [name, run, make] of [
    ["OpenCL C", runOpenCl, common],
    ["WGSL", runWgsl, all],
    ["shared shaders", runSharedShaders, all],
  ]) {
    test(`in ${name}`, async (context) => {
      const cases = make();
      check(cases, await run(context, cases));
    });
  }
});

test("a kernel tells its workgroups and their memory", () => {
  const kernel = defineKernel("facts", (k) => {
    uniforms(k, "sizes", "u8").as("i32").load(1, 2);
    sharedMemory(k, "i8", 17);
    workgroups(k, 7, 32, () => sharedMemory(k, "f32", 4));
  });
  expect(kernel).toMatchObject({
    tasks: 7,
    workgroupSize: 32,
    sharedBytes: 48,
    shared: [{ length: 17 }, { length: 4 }],
  });
  expect(kernel.parameters).toMatchObject([{ role: "input", isUniform: true, length: 12 }]);
});

test.each([printWgsl, printOpenCl])("a load does not move across a barrier (%#)", (print) => {
  const kernel = defineKernel("early", (k) => {
    const [y, tile] = [k.output("y", "i32"), sharedMemory(k, "i32", 4)];
    workgroups(k, 1, 4, (_, member) => {
      const early = tile.load(member);
      barrier();
      y.store(member, early);
    });
  });
  expect(print(kernel)).toMatch(/shared0\[member\].*barrier/is);
});

test("a reduction is not left to the lanes that choose it", () => {
  const kernel = defineKernel("choice", (k) => {
    const y = k.output("y", "i32");
    workgroups(k, 1, 4, (_, member) => y.store(member, member.eq(0).select(acrossSubgroup("add", member), 0)));
  });
  expect(printOpenCl(kernel)).toMatch(/= sub_group_reduce_add\(member\);/);
});

test.each([
  ["a barrier belongs inside workgroups", (k) => k.parallel(2, () => barrier())],
  ["a barrier belongs inside workgroups", (k) => [workgroups(k, 1, 1, () => {}), barrier()]],
  ["acrossSubgroup belongs inside workgroups", () => acrossSubgroup("add", constant("i32", 1))],
  ["cannot add u32 across", (k) => workgroups(k, 1, 1, () => acrossSubgroup("add", constant("u32", 1)))],
  ["cannot mul i32 across", (k) => workgroups(k, 1, 1, (group) => acrossSubgroup("mul", group))],
  ["need workgroups", (k) => sharedMemory(k, "f32", 4)],
  ["need workgroups", (k) => k.parallel(2, () => subgroup(k))],
  ["a workgroup's size must be", (k) => workgroups(k, 1, 0, () => {})],
  ["one parallel range", (k) => k.parallel(2, () => workgroups(k, 1, 1, () => {}))],
  ["table needs a length", (k) => k.parallel(2, (task) => uniforms(k, "table", "i32").load(task))],
  ["cannot be written", (k) => uniforms(k, "table", "i32").store(0, 1)],
])("refuses a kernel: %s", (message, build) => {
  expect(() => defineKernel("bad", build)).toThrow(failure("InvalidKernel", message));
});

describe("a CPU", () => {
  test("refuses workgroups and f16", () => {
    const grouped = defineKernel("grouped", (k) => workgroups(k, 1, 1, () => {}));
    const half = defineKernel("half", (k) => k.output("y", "u16").as("f16").store(0, 1));
    for (const target of [compileKernel, printC]) {
      expect(() => target(grouped)).toThrow(failure("Unsupported", "has no workgroups"));
      expect(() => target(half)).toThrow(failure("Unsupported", "has no f16"));
    }
    expect(interpretKernel(grouped, [], { constant: (x) => x, toNumber: (x) => x })).toBe(false);
  });

  test("takes uniforms as a plain input", async (context) => {
    const kernel = defineKernel("plain", (k) => {
      const [table, y] = [uniforms(k, "table", "i8"), k.output("y", "i32")];
      y.store(0, table.load(1));
    });
    const table = Int8Array.of(1, -2);
    const cases = [{ kernel, arrays: [table, new Int32Array(1)], expected: [table, Int32Array.of(-2)] }];
    check(cases, runWasm(cases));
    check(cases, await runC(context, cases));
  });
});

describe("f16", () => {
  test("memory is an array of f16 in WGSL, unless it is seen as another type too", () => {
    const { kernel } = halves(4, 0.5);
    expect(printWgsl(kernel)).toMatch(/^enable f16;.*in_x: array<f16>.*out_y: array<f16>.*out_mixed: array<u32>/s);
    expect(shareShaders([kernel]).shaders[0]).toContain("in_0: array<vec4<f16>>");
  });

  test.each([
    [2049, "2048.0h"],
    [2051, "2052.0h"],
    [-0.1, "-0.0999755859375h"],
    [2 ** -25, "0.0h"],
    [65519, "65504.0h"],
    [65520, "0x7c00u"],
  ])("rounds the literal %d", (literal, text) => {
    expect(printWgsl(defineKernel("literal", (k) => k.output("y", "f16").store(0, literal)))).toContain(text);
  });
});

// The devices that run the other tests lack these extensions.
test.for([
  ["f16 scalars", "CL1.2", halves(1, 0.5)],
  ["f16 vectors", "CL1.2", halves(4, 0.5)],
  ["subgroups", "CL2.0", subgroupReduction("max", "f32")],
])("%s are valid OpenCL C", async ([, version, { kernel }], context) => {
  needCommand(context, "clang");
  const flags = ["--target=spir64", `-cl-std=${version}`, "-Xclang", "-finclude-default-header", "-fsyntax-only"];
  const { stderr } = await withFiles({ "a.cl": printOpenCl(kernel) }, (run) => run("clang", [...flags, "a.cl"]));
  expect(stderr).toBe("");
});
