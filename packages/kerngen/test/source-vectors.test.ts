import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FunctionGuard, SourceBuilder, StatementBatch } from "../src/source/index.ts";

const { cases } = JSON.parse(readFileSync(new URL("vectors/kerngen.json", import.meta.url), "utf8"));

test.each(cases)("$name", ({ contexts, steps }) => {
  const sources = contexts.map((options) => new SourceBuilder({ ...options, limit: options.limit ?? undefined }));
  const guards = sources.map((source) => new FunctionGuard(source));
  const batches = new Map();

  function perform({ op, ctx = 0, text, priority, batch: batchName, from, extra, pattern, body }) {
    const source = sources[ctx];
    if (!batches.has(batchName)) batches.set(batchName, new StatementBatch());
    const batch = batches.get(batchName);
    return {
      addStatement: () => source.write(text),
      addFormatted: () => source.writeFormatted(text),
      blankLine: () => source.blankLine(),
      declareFunction: () => source.declareFunction(text),
      beginBody: () => source.beginBody(),
      endBody: () => source.endBody(),
      beginBranch: () => source.beginBranch(text),
      endBranch: () => source.endBranch(text),
      syncDepth: () => source.syncDepth(sources[from], extra),
      reset: () => source.reset(),
      batchAdd: () => batch.add(priority, text),
      batchAddFormatted: () => batch.addFormatted(priority, text),
      flush: () => source.flush(batch),
      guardClear: () => guards[ctx].clear(),
      guard() {
        let ran = false;
        const name = guards[ctx].once(pattern, () => {
          ran = true;
          for (const step of body) perform({ ...step, ctx });
        });
        return { name, ran };
      },
      text: () => source.text,
      size: () => source.size,
      depth: () => source.depth,
      failed: () => source.failed,
      lastFunctionName: () => source.lastFunctionName ?? null,
    }[op]();
  }

  for (const [index, step] of steps.entries()) {
    const run = () => perform(step);
    const where = `step ${index}: ${step.op}`;
    if ("error" in step) expect(run, where).toThrow(expect.objectContaining({ code: step.error }));
    else if ("result" in step) expect(run(), where).toEqual(step.result);
    else expect(run, where).not.toThrow();
  }
});
