import { describe, expect, test } from "vitest";
import { ARM_GCC, needCompiler } from "../../kerngen/test/support/tools.ts";
import { runInC, SANITIZERS } from "./c-programs.ts";
import { modelCases, operatorCases, transformerCases } from "./compiled-cases.ts";

/** Building takes a second for each case, so by default one in 48 is run. `KERNLET_C_EVERY=1` runs all. */
const every = Number(process.env.KERNLET_C_EVERY ?? 48);

/** The cases take turns at these. The compiler spells out what the testing machine lacks. */
const SETTINGS = [
  [{ vectorBits: 0 }, "gcc", ["-O1", ...SANITIZERS]],
  [{ vectorBits: 256 }, "clang", ["-O1", "-march=native", ...SANITIZERS]],
  [{ vectorBits: 128, registers: 32, byteDot: "i8" }, "clang", ["-O1", ...SANITIZERS]],
  [{ vectorBits: 512, byteDot: "u8" }, "clang", ["-O1", "-march=native", ...SANITIZERS]],
  [{ vectorBits: 256 }, "gcc", ["-O2", ...SANITIZERS]],
];
/** It has no sanitizers, so it repeats some of the cases instead of taking a turn. */
const ON_ARM = [{ vectorBits: 128, registers: 32, byteDot: "i8" }, ARM_GCC[0], ["-O2", ...ARM_GCC.slice(1)]];

describe("compiled to C", () => {
  const picked = [
    ...operatorCases.filter((_, i) => i % every === 0),
    ...transformerCases.filter((_, i) => i % Math.ceil(every / 8) === 0),
  ].map((item, i) => [item.name, item, SETTINGS[i % SETTINGS.length]]);
  const onArm = picked.filter((_, i) => i % 6 === 5).map(([name, item]) => [`${name} on Arm`, item, ON_ARM]);
  test.for([...picked, ...onArm])(
    "%s passes, or is refused for an operator",
    async ([, testCase, setting], context) => {
      needCompiler(context, setting[1]);
      const { refusal, ...outcome } = await runInC(testCase, ...setting);
      if (refusal) expect(refusal).toMatch(/\b[A-Z][A-Z_0-9]+\b|TFLite_|string|takes its shape from the data/);
      else expect(outcome).toMatchObject({ verdict: "passed" });
    },
  );

  test.for(modelCases.map((item) => [item.name, item]))(
    "%s passes, unless it needs JavaScript",
    async ([, testCase]) => {
      const { refusal, ...outcome } = await runInC(testCase, {}, "gcc", ["-O2", "-march=native"]);
      if (refusal) expect(refusal).toMatch(/needs JavaScript/);
      else expect(outcome).toMatchObject({ verdict: "passed" });
    },
  );
});
