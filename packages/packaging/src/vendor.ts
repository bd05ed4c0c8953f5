// `pnpm vendor NAME...` packs packages, and the siblings that they need, into the project that it is started from.
import { execSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { tarballOf } from "./project.ts";
import { closureOf, type Package, published, root } from "./workspace.ts";

const FOLDER = "vendor/kernlet";

/**
 * Siblings become optional peers. A package manager then takes them from among the project's own dependencies, one
 * copy of each, and never asks a registry for them.
 */
function manifestOf({ folder: _, dependencies = {}, ...manifest }: Package): object {
  const siblings = published.map(({ name }) => name).filter((name) => name in dependencies);
  return {
    ...manifest,
    scripts: undefined,
    devDependencies: undefined,
    dependencies: Object.fromEntries(Object.entries(dependencies).filter(([name]) => !siblings.includes(name))),
    peerDependencies: { ...manifest.peerDependencies, ...Object.fromEntries(siblings.map((name) => [name, "*"])) },
    peerDependenciesMeta: {
      ...manifest.peerDependenciesMeta,
      ...Object.fromEntries(siblings.map((name) => [name, { optional: true }])),
    },
  };
}

function pack(item: Package, tarball: string): void {
  const stage = mkdtempSync(join(tmpdir(), "kernlet-vendor-"));
  try {
    for (const file of ["dist", "README.md"]) cpSync(join(item.folder, file), join(stage, file), { recursive: true });
    cpSync(join(root, "LICENSE"), join(stage, "LICENSE"));
    writeFileSync(join(stage, "package.json"), JSON.stringify(manifestOf(item), undefined, 2));
    const [{ filename }] = JSON.parse(execSync("npm pack --json --loglevel=error", { cwd: stage, encoding: "utf8" }));
    cpSync(join(stage, filename), tarball);
  } finally {
    rmSync(stage, { recursive: true });
  }
}

function vendor(wanted: readonly string[], project: string): void {
  const names = new Set(wanted.flatMap(closureOf));
  mkdirSync(join(project, FOLDER), { recursive: true });
  const tarballs = published
    .filter(({ name }) => names.has(name))
    .map((item) => {
      pack(item, tarballOf(join(project, FOLDER), item.name));
      return `./${FOLDER}/${tarballOf("", item.name)}`;
    });
  console.log(`In ${project}, give these to npm install or pnpm add:\n${tarballs.join(" ")}`);
}

const wanted = process.argv.slice(2);
const known = published.map(({ name }) => name);
if (wanted.length > 0 && wanted.every((name) => known.includes(name))) {
  // A script runs in its package's folder, and pnpm keeps the user's in INIT_CWD.
  vendor(wanted, resolve(process.env.INIT_CWD ?? "."));
} else {
  console.error(`usage: pnpm vendor NAME...\nwhere each NAME is one of: ${known.join(" ")}`);
  process.exitCode = 2;
}
