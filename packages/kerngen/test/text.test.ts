import { CModuleBuilder, constant, defineKernel, printC, printOpenCl, printWgsl } from "@kernlet/kerngen";
import { describe, expect, test } from "vitest";
import { examples } from "./support/examples.ts";
import { PROFILES, randomProgram } from "./support/random-program.ts";
import { STRICT_C } from "./support/runners.ts";
import { needCommand, withFiles } from "./support/tools.ts";

const copy = (element, lanes, options, name = "copy") =>
  defineKernel(name, (k) => {
    const x = k.input(`${name}_x`, element);
    k.output(`${name}_y`, element).store(0, x.load(0, lanes, options));
  });

function moduleOf(kernels, options) {
  const module = new CModuleBuilder(options);
  for (const kernel of kernels) module.add(kernel);
  return module.finish();
}

test.each([
  [printWgsl, copy("f64", 1), "WGSL has no f64"],
  [printWgsl, copy("i64", 2), "WGSL has no i64"],
  [printWgsl, copy("f32", 8), "WGSL has no f32x8"],
  [printWgsl, copy("i8", 4, { as: "i8" }), "WGSL has no i8x4"],
  [printWgsl, defineKernel("bytes", (k) => k.output("y", "f32").as("u8").store(0, 1)), "cannot store u8 into f32"],
  [printWgsl, defineKernel("wide", (k) => k.output("y", "f32").store(0, constant("f32", 1, 8))), "WGSL has no f32x8"],
  [printOpenCl, copy("f32", 32), "OpenCL C has no f32x32"],
])("a target names what it lacks (%#)", (print, kernel, message) => {
  expect(() => print(kernel)).toThrow(
    expect.objectContaining({ code: "Unsupported", message: expect.stringContaining(message) }),
  );
});

describe("a C module", () => {
  test("shares kernels that differ only in names, and defines a helper once", () => {
    const module = new CModuleBuilder({ prefix: "net", static: true });
    const kernels = [copy("f32", 4), copy("f32", 4, {}, "other"), copy("f32", 4, { count: 3 }, "part")];
    expect(kernels.map((kernel) => module.add(kernel))).toEqual(["net_copy_0", "net_copy_0", "net_part_1"]);
    expect(module.finish().match(/^static void \w+/gm)).toEqual(["static void net_copy_0", "static void net_part_1"]);
    expect(module.finish().match(/void store_f32x4/g)).toHaveLength(1);
  });

  test("keeps apart kernels that use their buffers differently", () => {
    const pick = (which) =>
      defineKernel("pick", (k) => {
        const [a, b] = [k.input("a", "i32").load(0), k.input("b", "i32").load(0)];
        k.output("y", "i32").store(0, which ? a.sub(b) : b.sub(a));
      });
    const module = new CModuleBuilder();
    expect(module.add(pick(0))).not.toBe(module.add(pick(1)));
  });

  test.each(["", "1st", "a b", "a\n", "_x"])("refuses the prefix %j", (prefix) => {
    expect(() => new CModuleBuilder({ prefix })).toThrow(expect.objectContaining({ code: "InvalidArgument" }));
  });
});

describe.concurrent("C compilers", () => {
  test("scalar kernels are plain C for a Cortex-M", async (context) => {
    needCommand(context, "arm-none-eabi-gcc");
    const cases = [...examples(1), ...[0, 1, 2].map((seed) => randomProgram(seed, PROFILES.scalar))];
    const source = moduleOf(cases.map(({ kernel }) => kernel));
    expect(source).not.toMatch(/vector_size|__builtin|intrin/);
    const flags = [...STRICT_C, "-pedantic", "-mcpu=cortex-m4", "-mthumb", "-c", "a.c"];
    expect((await withFiles({ "a.c": source }, (run) => run("arm-none-eabi-gcc", flags))).stderr).toBe("");
  });

  const kernel = defineKernel("layer", (k) => {
    const [x, bytes, y, z] = [k.input("x", "f32"), k.input("bytes", "i8"), k.output("y", "f32"), k.output("z", "i8")];
    y.store(0, x.load(0, 8).mulAdd(x.load(8), x.load(16, 8)).max(x.load(24, 8)).min(x.load(32, 8)));
    const [a, b] = [0, 16].map((at) => bytes.load(at, 16, { as: "i16" }));
    z.store(0, bytes.load(32, 8).addDot(a, b), { saturate: true });
  });

  for (const compiler of ["cc", "clang"]) {
    test.runIf(process.arch === "x64")(`${compiler} uses AVX2's instructions`, async (context) => {
      needCommand(context, compiler);
      const flags = [...STRICT_C, "-march=haswell", "-S", "-o-", "a.c"];
      const assembly = String((await withFiles({ "a.c": printC(kernel) }, (run) => run(compiler, flags))).stdout);
      for (const instruction of "vfmadd vbroadcastss vmaxps vminps vpmovsxbw vpmovsxbd vpmaddwd vpacksswb".split(" ")) {
        expect(assembly).toContain(instruction);
      }
      expect(assembly).not.toMatch(/%[re]sp\)|call|pinsr|pextr/);
    });
  }
});
