import { execFile, execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { loadCases, readKnownFailures, runCase } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import { describe, expect, test } from "vitest";
import { needCommand } from "../../kerngen/test/support/tools.ts";
import { useNative } from "../../native/test/support.ts";
import { unaryOnnx } from "../../onnx/test/build-model.ts";

const newFolder = useNative();
const pathOf = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const FOLDERS = ["cases", "onnx-cases"].map(pathOf);

/** Each case runs the compiler, so few run here. `NATIVE_RUNS=N` takes N times as many, and `pnpm conformance` all. */
const STRIDE = Math.ceil(900 / Number(process.env.NATIVE_RUNS ?? 1));
/** The kernels that differ most between CPUs, which every share has. */
const PRODUCTS = [/^CONV_2D\/int8/, /^FULLY_CONNECTED\/float32/];

function shareOf(offset: number) {
  const [known, products] = [readKnownFailures(), new Set(PRODUCTS)];
  let count = offset;
  const isWanted = (name) =>
    !known.has(name) && (count++ % STRIDE === 0 || [...products].some((own) => own.test(name) && products.delete(own)));
  const cases = FOLDERS.flatMap((folder) => [...loadCases(folder, isWanted)]);
  expect([products.size, cases.length > PRODUCTS.length]).toEqual([0, true]);
  return cases;
}

const CPUS = process.arch === "x64" ? ["avx512-vnni", "avx512", "avx2-vnni", "avx2", "sse4"] : ["dotprod", "neon"];
const SETTINGS = ["gcc", "clang"].flatMap((compiler) => CPUS.map((cpu) => ({ compiler, cpu })));

test.for(SETTINGS)(
  "a share of the cases passes with $compiler for $cpu",
  { timeout: 600_000 },
  async (native, context) => {
    needCommand(context, native.compiler);
    const load = (bytes) => loadModel(bytes, { device: "native", native });
    const refusal = await load(unaryOnnx("Identity", ["n"])).catch((error) => error);
    if (/this CPU lacks/.test(refusal.message)) context.skip(refusal.message);
    const failures = [];
    for (const testCase of shareOf(37 * SETTINGS.indexOf(native))) {
      const { verdict, details } = await runCase(testCase, load);
      // A case that is to be refused would pass with any error.
      if (verdict !== "passed" || details[0]?.startsWith("DeviceUnavailable")) failures.push([testCase.name, details]);
    }
    expect(failures).toEqual([]);
  },
);

describe.skipIf(process.platform !== "linux")("under AddressSanitizer and UBSan", () => {
  function check(context, names, flags = "") {
    needCommand(context, "gcc");
    const env = {
      ...process.env,
      LD_PRELOAD: execFileSync("gcc", ["-print-file-name=libasan.so"], { encoding: "utf8" }).trim(),
      ASAN_OPTIONS: "detect_leaks=0",
      KERNLET_CC: join(newFolder(), "gcc"),
      KERNLET_CFLAGS: `-O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all ${flags}`,
    };
    // The compiler itself is not on trial.
    writeFileSync(env.KERNLET_CC, '#!/bin/sh\nunset LD_PRELOAD\nexec gcc "$@"', { mode: 0o755 });
    const only = `^(${names.map((name) => name.replace(/\W/g, "\\$&")).join("|")})$`;
    const args = [pathOf("dist/main.js"), ...FOLDERS, "--device", "native", "--only", only];
    return promisify(execFile)(process.execPath, args, { env });
  }

  test("a share of the cases passes", { timeout: 600_000 }, async (context) => {
    const names = [500, 700].flatMap((offset) => shareOf(offset).map(({ name }) => name));
    const { stdout } = await check(context, names);
    expect(stdout).toMatch(new RegExp(`\\b${new Set(names).size} passed`));
  });

  test.for([
    ["AddressSanitizer: stack-buffer-overflow", "char own[4], *volatile at = own; at[4] = 0;"],
    ["runtime error: signed integer overflow", "volatile int most = 2147483647; most += 1;"],
  ])("a fault gives %s", async ([report, fault], context) => {
    const header = join(newFolder(), "fault.h");
    writeFileSync(header, `__attribute__((constructor)) static void fault(void) { ${fault} }`);
    await expect(check(context, [shareOf(0)[0].name], `-include ${header}`)).rejects.toThrow(report);
  });
});
