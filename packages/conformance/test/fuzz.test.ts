import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadCases } from "@kernlet/conformance";
import { expect, onTestFinished, test } from "vitest";
import { runCampaign } from "../src/fuzz/campaign.ts";
import { mutate } from "../src/fuzz/mutate.ts";
import { Random } from "../src/fuzz/random.ts";
import { Sandbox } from "../src/fuzz/sandbox.ts";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const cases = [...loadCases(pathOf("../cases"))];

const onnxCases = [...loadCases(pathOf("../onnx-cases"))];
const FORMATS = [
  [".tflite", cases, []],
  ["ONNX", onnxCases, ["--onnx"]],
];

test.each(FORMATS)(
  "a mutant of each %s case runs or is refused cleanly, and most get past the reader",
  (_, cases, flags) => {
    const command = [pathOf("../dist/fuzz.js"), ...flags, "--count", `${cases.length}`];
    const { stdout, stderr, status } = spawnSync(process.execPath, command, { encoding: "utf8" });
    expect(stdout + stderr).toMatch(/^\d+ files: .*; 0 faults\n$/);
    expect(status).toBe(0);
    expect(Number(/(\d+) refused by the reader/.exec(stdout)[1])).toBeLessThan(cases.length / 2);
    expect(Number(/(\d+) ran/.exec(stdout)[1])).toBeGreaterThan(cases.length / 4);
  },
);

test.each(FORMATS)("a mutant of %s follows from its seed, and nearly always differs from its original", (_, cases) => {
  const changed = cases.slice(0, 200).filter(({ model }, seed) => {
    const mutant = Buffer.from(mutate(model, new Random(seed)));
    expect(mutant.equals(mutate(model, new Random(seed)))).toBe(true);
    return !mutant.equals(model);
  });
  expect(changed.length).toBeGreaterThan(180);
});

test("a hang, a crash and a large process are each reported with their seed, and the run goes on", async () => {
  const folder = mkdtempSync(join(tmpdir(), "fuzz-"));
  const program = join(folder, "child.mjs");
  writeFileSync(
    program,
    `process.on("message", (seed) => {
      while (seed === 1);
      if (seed === 2) process.exit(1);
      process.send({ outcome: "ran", peakMegabytes: seed === 3 ? 5000 : 50 });
    }).send("ready");`,
  );
  const sandbox = new Sandbox(program, 2);
  onTestFinished(() => {
    sandbox.stop();
    rmSync(folder, { recursive: true });
  });
  const lines = [];
  const print = (line) => lines.push(line);
  expect(await runCampaign({ first: 0, count: 5, run: (seed) => sandbox.run(seed), nameOf: () => "case", print })).toBe(
    3,
  );
  expect(lines.join("\n")).toMatch(
    /^seed 1 \(case\): hang.*\nseed 2 .*crash.*\nseed 3 .*memory.*\n5 files: .* 2 ran; 3 faults$/,
  );
});
