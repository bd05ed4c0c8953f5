import { cp, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { expect, inject, test } from "vitest";
import { emptyProject, run } from "../src/project.ts";
import { closureOf, published, readPackages, root } from "../src/workspace.ts";

/** The packages whose versions change when a copy of the workspace releases one changeset. */
async function releasedWith(name, bump) {
  const before = readPackages();
  const copy = await emptyProject(inject("scratch"));
  const manifests = before.map(({ folder }) => relative(root, join(folder, "package.json")));
  for (const file of ["package.json", "pnpm-workspace.yaml", ".changeset/config.json", ...manifests]) {
    await cp(join(root, file), join(copy, file));
  }
  await writeFile(join(copy, ".changeset/trial.md"), `---\n"${name}": ${bump}\n---\n\nA trial.\n`);
  await run(copy, join(root, "node_modules/.bin/changeset"), "version");
  return readPackages(copy)
    .filter(({ version }, i) => version !== before[i].version)
    .map((item) => item.name);
}

test.each([
  ["@kernlet/cli", "patch"],
  ["@kernlet/symbol-table", "major"],
  ["@kernlet/convert", "minor"],
])("a changeset for %s (%s) releases nothing that does not depend on it", async (name, bump) => {
  const released = await releasedWith(name, bump);
  const dependents = published.map((item) => item.name).filter((other) => closureOf(other).includes(name));
  expect(released).toContain(name);
  expect(released.filter((other) => !dependents.includes(other))).toEqual([]);
});
