import { readFileSync } from "node:fs";
import { createFixedRegistry, encodeNamesBlob, parseRegistry } from "@kernlet/func-registry";
import { expect, test } from "vitest";

const { cases } = JSON.parse(readFileSync(new URL("vectors/func-registry.json", import.meta.url), "utf8"));

test.each(cases)("$name", ({ pointerSize, countBytes, steps }) => {
  let registry = null;
  const operations = {
    create({ bufferSize }) {
      registry = createFixedRegistry({ bufferSize, pointerSize, countBytes });
      return { slots: registry.slots, namesBytes: registry.namesBytes };
    },
    parse({ blob, values }) {
      registry = parseRegistry(Buffer.from(blob, "hex"), values, { countBytes });
    },
    set: ({ name, value, override }) => registry.set(name, value, { override }),
    lookup: ({ name }) => registry.lookup(name),
    get: ({ index }) => registry.get(index),
    blob: () => Buffer.from(encodeNamesBlob(registry.names(), { countBytes })).toString("hex"),
  };
  for (const [index, step] of steps.entries()) {
    const run = () => operations[step.op](step);
    const where = `step ${index}: ${step.op}`;
    if ("error" in step) expect(run, where).toThrow(expect.objectContaining({ code: step.error }));
    else if ("result" in step) expect(run(), where).toEqual(step.result);
    else expect(run, where).not.toThrow();
  }
});
