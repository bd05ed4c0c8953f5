import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { transform } from "esbuild";
import { publint } from "publint";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { projectWith, run } from "../src/project.ts";
import { examplesOf, firstExample } from "../src/readme.ts";
import { closureOf, entriesOf, libraries, published, root } from "../src/workspace.ts";
import { expectExampleHolds, typeCheck } from "./examples.ts";
import { addModel } from "./model.ts";

describe.each(published.map((item) => [item.name, item]))("%s, installed alone", (name, item) => {
  let project = "";
  const installed = (...path) => join(project, "node_modules", name, ...path);
  const read = (path) => readFile(installed(path), "utf8");
  beforeAll(async () => {
    project = await projectWith(inject("scratch"), name);
  });

  test("holds its build, README and licence, and nothing else", async () => {
    const files = (await readdir(installed())).filter((file) => file !== "CHANGELOG.md");
    expect(files.sort()).toEqual(["LICENSE", "README.md", "dist", "package.json"]);
    expect(await read("LICENSE")).toBe(await readFile(join(root, "LICENSE"), "utf8"));
  });

  test("has a manifest that publint passes", async () => {
    expect(JSON.parse(await read("package.json"))).toMatchObject({
      license: "Apache-2.0",
      sideEffects: false,
      exports: expect.any(Object),
    });
    expect((await publint({ pkgDir: installed(), pack: false, level: "warning" })).messages).toEqual([]);
  });

  test("imports only what it declares", async () => {
    const files = (await readdir(installed("dist"), { recursive: true })).filter((file) => /\.[jt]s$/.test(file));
    const code = (await Promise.all(files.map((file) => read(join("dist", file))))).join("\n");
    const imports = code.matchAll(
      /(?:^(?:import|export|})[^"\n]* from |\bimport\()"(?!\.|node:)((?:@[^/]+\/)?[^/"]+)/gm,
    );
    const declared = Object.keys({ ...item.dependencies, ...item.peerDependencies });
    expect([...imports].map(([, target]) => target).filter((target) => !declared.includes(target))).toEqual([]);
  });

  if (!libraries.includes(item)) return;

  test("brings nothing but the Kernlet packages that it needs", async () => {
    const { packages } = JSON.parse(await readFile(join(project, "package-lock.json"), "utf8"));
    expect(Object.keys(packages).sort()).toEqual(["", ...closureOf(name).map((own) => `node_modules/${own}`)].sort());
  });

  test("has entries that load, and whose types resolve in Node and in a bundler", async () => {
    const code = entriesOf(item)
      .map((entry, i) => `export * as entry${i} from "${entry}";\n`)
      .join("");
    await run(project, "node", "--input-type=module", "--eval", code);
    expect(await typeCheck(project, code, { module: "NodeNext" })).toBe("");
    expect(await typeCheck(project, code, { module: "Preserve" })).toBe("");
  });

  test("has examples that print what they say, and type-check", async () => {
    await addModel(project);
    const readme = await read("README.md");
    await expectExampleHolds(project, firstExample(readme));
    for (const example of examplesOf(readme).slice(1))
      await expectExampleHolds(project, example, (await transform(example.code, { loader: "ts" })).code);
  });
});
