import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { emptyProject, run, runAsTyped } from "../src/project.ts";
import { blocksOf, firstExample } from "../src/readme.ts";
import { closureOf, readPage, root } from "../src/workspace.ts";
import { expectWorkingCommand } from "./command.ts";
import { expectExampleHolds } from "./examples.ts";
import { addModel } from "./model.ts";

// A clone of the last commit, with nothing installed or built. Building in the checkout would disturb the other checks.
let checkout = "";
beforeAll(async () => {
  checkout = await mkdtemp(join(inject("scratch"), "checkout-"));
  await run(checkout, "git", "clone", "--quiet", root, ".");
});

describe.each(["npm install", "pnpm add"])("with %s, the first lines of a README give", (install) => {
  async function follow(...folders) {
    const project = await emptyProject(inject("scratch"));
    for (const folder of folders) {
      const [lines] = blocksOf(readPage(`packages/${folder}/README.md`), "sh");
      await runAsTyped(project, lines.replace("CHECKOUT", checkout).replace("npm install", install));
    }
    await addModel(project);
    return project;
  }
  const expectExampleOf = (folder, project) =>
    expectExampleHolds(project, firstExample(readPage(`packages/${folder}/README.md`)));

  test("a library with only its siblings, which a lockfile installs again", async () => {
    const project = await follow("tensor-ops");
    await rm(join(project, "node_modules"), { recursive: true });
    await runAsTyped(project, install.startsWith("npm") ? "npm ci" : "pnpm install --frozen-lockfile");
    const installed = await readdir(join(project, "node_modules/@kernlet"));
    expect(installed.map((name) => `@kernlet/${name}`).sort()).toEqual(closureOf("@kernlet/tensor-ops").sort());
    await expectExampleOf("tensor-ops", project);
  });

  test("one package after another, which share their siblings", async () => {
    const project = await follow("npy", "cli");
    await expectExampleOf("kernlet", project);
    await expectWorkingCommand(project);
    for (const folder of ["native", "webgpu"]) await expectExampleOf(folder, project);
    const { peerDependenciesMeta } = JSON.parse(
      await readFile(join(project, "node_modules/@kernlet/cli/package.json"), "utf8"),
    );
    expect(peerDependenciesMeta.webgpu).toEqual({ optional: true });
    const script = `
      import { readNpy } from "@kernlet/npy";
      import { KernletError } from "kernlet";
      try { readNpy(new Uint8Array()); } catch (error) { console.log(error instanceof KernletError); }`;
    expect(await run(project, "node", "--input-type=module", "--eval", script)).toBe("true\n");
  });
});
