#!/usr/bin/env node
// Builds the package in the working directory: each `dist/NAME.js` that its manifest names is bundled from
// `src/NAME.ts`, and a package with an exports map also gets declarations.
import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

const { exports, bin, main } = JSON.parse(readFileSync("package.json", "utf8"));
const entries = JSON.stringify([exports, bin, main]).matchAll(/dist\/([\w-]+)\.js/g);

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
const { outputFiles } = await build({
  entryPoints: [...new Set([...entries].map(([, name]) => `src/${name}.ts`))],
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "neutral",
  target: "es2023",
  write: false,
});
for (const { path, text } of outputFiles) {
  // Seeing the whole file, esbuild marks each call of a @__NO_SIDE_EFFECTS__ function as pure,
  // which is the form that every bundler can drop.
  writeFileSync(path, (await transform(text, { format: "esm" })).code);
}
if (exports) execSync("tsc", { stdio: "inherit" });
