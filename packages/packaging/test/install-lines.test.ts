import { basename } from "node:path";
import { expect, test } from "vitest";
import { blocksOf } from "../src/readme.ts";
import { registryNamesIn } from "../src/registry-names.ts";
import { pagesOf, published, readPage } from "../src/workspace.ts";

/** A package keeps the version 0.0.0 until it is first published. */
const onRegistry = published.filter(({ version }) => version !== "0.0.0").map(({ name }) => name);

test.each([
  ["npm install --global @kernlet/cli other@1.2", ["@kernlet/cli", "other"]],
  ["Use `pnpm add -D kernlet@latest` and then more.", ["kernlet"]],
  ["yarn global add kernlet # for all", ["kernlet"]],
  ["npx kernlet run model", ["kernlet"]],
  ["npx pnpm@10.34.9 --dir CHECKOUT vendor kernlet", ["pnpm"]],
  ["[it](https://www.npmjs.com/package/@kernlet/npy) or npm:kernlet", ["@kernlet/npy", "kernlet"]],
  ["npm install git+URL ./vendor/kernlet/*.tgz kernlet@git+https://host/x", []],
])("%s asks the registry for %j", (text, names) => {
  expect(registryNamesIn(text)).toEqual(names);
});

test.each(pagesOf())("%s sends nobody to the registry for a package that is not there", (page) => {
  const ours = registryNamesIn(readPage(page)).filter((name) => /^@?kernlet\b/.test(name));
  expect(ours.filter((name) => !onRegistry.includes(name))).toEqual([]);
});

const unpublished = published.filter(({ name }) => !onRegistry.includes(name));

test.each(unpublished)("the README of $name installs it as the manual says", ({ name, folder }) => {
  const recipe = blocksOf(readPage("docs/installing.md"), "sh").find((lines) => lines.includes(" vendor "));
  const [lines] = blocksOf(readPage(`packages/${basename(folder)}/README.md`), "sh");
  expect(lines).toBe(recipe.replace("@kernlet/tensor-ops", name));
});
