import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, inject, test } from "vitest";
import { run } from "../src/project.ts";
import { catalog, kokoro, type RealModel } from "./onnxruntime/catalog.ts";
import { expectSame } from "./onnxruntime/compare.ts";
import { models, obtainOrSkip } from "./onnxruntime/hub.ts";
import { installProjects, outputOf } from "./onnxruntime/projects.ts";

let [stock, swapped] = ["", ""];
beforeAll(async () => {
  ({ stock, swapped } = await installProjects(inject("scratch")));
});

describe("real models", () => {
  /** By default, those that need no Python. */
  const chosen = new RegExp(process.env.KERNLET_REAL_MODELS ?? "MiniLM.* (fp32|q8)$");
  const cases = catalog.flatMap((model) => model.dtypes.map((dtype) => [`${model.name} ${dtype}`, model, dtype]));

  /** A model that listens gets its text as speech. */
  async function argumentsOf({ task, args: [first, ...rest] }: RealModel, skip) {
    if (task !== "automatic-speech-recognition") return [first, ...rest];
    const path = join(models, "../speech.f32");
    await obtainOrSkip(kokoro, "fp32", skip);
    if (!existsSync(path)) await run(stock, process.execPath, "record.js", kokoro.name, first, path);
    return [path, ...rest];
  }

  test.for(cases.filter(([label]) => chosen.test(label)))(
    "%s",
    { timeout: 3_600_000 },
    async ([label, model, dtype], { skip }) => {
      await obtainOrSkip(model, dtype, skip);
      const program = ["answer.js", JSON.stringify({ ...model, dtype, args: await argumentsOf(model, skip) })];
      const [expected, actual] = [await outputOf(stock, ...program), await outputOf(swapped, ...program)];
      const line = await expectSame(actual, expected, () =>
        outputOf(stock, "--import", "./unoptimized.js", ...program),
      );
      process.stdout.write(`${label}: ${line} ${JSON.stringify(actual.words)}\n`);
    },
  );
});
