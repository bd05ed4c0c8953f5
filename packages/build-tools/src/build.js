#!/usr/bin/env node
// Builds the package in the working directory: each `dist/NAME.js` that its manifest names is bundled from
// `src/NAME.ts`, and a package with an exports map also gets declarations.
//
// `--inline NAME` builds that file with the dependencies that are pinned to an exact version inside it. That is for
// hosts that run it with no bundler, where each further module to load takes milliseconds.
//
// `--standalone FOLDER/NAME` builds that file too, minified and with all that it imports inside it.
//
// `--apart NAME` keeps what `src/NAME.ts` imports in other files than the rest, and builds no file for it. Bundlers
// put a file whole into one chunk, so code that a page fetches on demand must not share one with code that it starts with.
import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { build, transform } from "esbuild";

const {
  inline = [],
  standalone = [],
  apart = [],
} = parseArgs({
  options: {
    inline: { type: "string", multiple: true },
    standalone: { type: "string", multiple: true },
    apart: { type: "string", multiple: true },
  },
}).values;
const { exports, bin, main, sideEffects, dependencies = {} } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = new Set(
  [...JSON.stringify([exports, bin, main]).matchAll(/dist\/([\w-]+)\.js/g)].map(([, name]) => name),
);

const settings = { bundle: true, platform: "neutral", target: "es2023" };

async function bundle(names, options) {
  const { outputFiles } = await build({
    ...settings,
    entryPoints: names.map((name) => `src/${name}.ts`),
    outdir: "dist",
    splitting: true,
    write: false,
    ...options,
  });
  const marked = outputFiles.flatMap(({ text }) => [...text.matchAll(/@__NO_SIDE_EFFECTS__\nfunction (\w+)/g)]);
  const pure = new Set(marked.map(([, name]) => name));
  for (const { path, text } of outputFiles) {
    // A chunk that is imported for no name would only be one more file to load, and a warning from bundlers.
    const code = sideEffects === false ? text.replace(/^import "\.\/chunk-\w+\.js";\n/gm, "") : text;
    // A call of a @__NO_SIDE_EFFECTS__ function is marked as pure, which is the form that every bundler can drop.
    // esbuild does that only within the file that defines the function.
    const mark = (call, name) => (pure.has(name) ? `/* @__PURE__ */ ${call}` : call);
    const annotated = code.replace(/(?<=^var \w+ = )(\w+)\(/gm, mark);
    writeFileSync(path, (await transform(annotated, { format: "esm" })).code);
  }
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const name of inline) {
  entries.delete(name);
  const shared = Object.keys(dependencies).filter((name) => dependencies[name] !== "workspace:*");
  await bundle([name], { external: ["node:*", ...shared] });
}
await bundle([...entries, ...apart], { packages: "external" });
for (const name of apart) rmSync(`dist/${name}.js`);
for (const name of standalone) {
  const files = { entryPoints: [`src/${name}.ts`], outfile: `dist/${name}.js` };
  await build({ ...settings, ...files, external: ["node:*"], minify: true });
}
if (exports) execSync("tsc", { stdio: "inherit" });
