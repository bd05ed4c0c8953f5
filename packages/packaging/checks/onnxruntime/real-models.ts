// Real models, through transformers.js on both engines.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { run } from "../../src/project.ts";
import { catalog, kokoro, type RealModel } from "./catalog.ts";
import { expectSame } from "./compare.ts";
import { models, obtainOrSkip } from "./hub.ts";
import { outputOf, type Projects } from "./projects.ts";

/** By default, only small ones that need no Python. */
const chosen = new RegExp(process.env.KERNLET_REAL_MODELS ?? "MiniLM.* (fp32|q8)$");

/** The first export installs PyTorch. */
const TIMEOUT = 3_600_000;

export function checkRealModels(projects: Projects): void {
  /** A model that listens gets its text as speech. */
  async function argumentsOf({ task, args: [first, ...rest] }: RealModel, skip): Promise<unknown[]> {
    if (task !== "automatic-speech-recognition") return [first, ...rest];
    const path = join(models, "../speech.f32");
    await obtainOrSkip(kokoro, "fp32", skip);
    if (!existsSync(path)) await run(projects.stock, process.execPath, "record.js", kokoro.name, first, path);
    return [path, ...rest];
  }

  const all = catalog.flatMap((model) => model.dtypes.map((dtype) => [`${model.name} ${dtype}`, model, dtype]));
  const cases = all.filter(([label]) => chosen.test(label));
  test.for(cases)("%s", { timeout: TIMEOUT }, async ([label, model, dtype], { skip }) => {
    await obtainOrSkip(model, dtype, skip);
    const program = ["answer.js", JSON.stringify({ ...model, dtype, args: await argumentsOf(model, skip) })];
    const actual = await outputOf(projects.swapped, ...program);
    const line = await expectSame(actual, (...flags) => outputOf(projects.stock, ...flags, ...program));
    process.stdout.write(`${label}: ${line}. ${actual.words.join(" | ").replace(/\s+/g, " ").slice(0, 100)}\n`);
  });
}
