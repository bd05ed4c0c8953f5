import { beforeAll, describe, expect, inject, test } from "vitest";
import budgets from "../size-budgets.json" with { type: "json" };
import { bundle, gzippedKilobytes } from "../src/bundle.ts";
import { projectWith } from "../src/project.ts";
import { libraries } from "../src/workspace.ts";

/** These are for Node. aot's tests bound the `model.mjs` that a browser gets. */
const forBrowsers = libraries.filter(({ name }) => !["@kernlet/aot", "@kernlet/native"].includes(name));

test("every library for browsers has a size budget", () => {
  expect(Object.keys(budgets).sort()).toEqual(forBrowsers.map(({ name }) => name).sort());
});

test.each(forBrowsers.map(({ name, folder }) => [name, folder]))("%s is within its budget", async (name, folder) => {
  const size = gzippedKilobytes(await bundle(folder, `export * from "${name}";`));
  process.stdout.write(`${name.padEnd(24)}${size.toFixed(1).padStart(6)} kB of ${budgets[name]}\n`);
  expect(size).toBeLessThanOrEqual(budgets[name]);
});

describe("of the operators of tensor-ops", () => {
  let project = "";
  let everything = "";
  const operators = ["add", "softmax", "matmul", "conv2d", "gather"];
  beforeAll(async () => {
    project = await projectWith(inject("scratch"), "@kernlet/tensor-ops");
    everything = await bundle(project, 'export * from "@kernlet/tensor-ops";');
  });

  // An operator's name is a string in its definition, which minifying leaves alone.
  const others = ["depthwiseConv2d", "maxPool2d", "resizeBilinear", "stridedSlice", "hardSwish"];
  test.each(operators)("%s bundles without the others", async (operator) => {
    const code = await bundle(project, `export { ${operator} } from "@kernlet/tensor-ops";`);
    expect(others.filter((name) => everything.includes(`"${name}"`))).toEqual(others);
    expect(others.filter((name) => code.includes(`"${name}"`))).toEqual([]);
  });

  test("nothing is left when none is imported", async () => {
    const code = await bundle(project, 'export { KernletError } from "@kernlet/tensor-ops";');
    expect(gzippedKilobytes(code), code.slice(0, 2000)).toBeLessThan(1);
  });
});
