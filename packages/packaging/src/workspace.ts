import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** What the checks read of a package's manifest, and where the package is. */
export interface Package {
  readonly folder: string;
  readonly name: string;
  readonly version: string;
  readonly private?: boolean;
  readonly exports?: Readonly<Record<string, unknown>>;
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly peerDependencies?: Readonly<Record<string, string>>;
  readonly peerDependenciesMeta?: Readonly<Record<string, { readonly optional?: boolean }>>;
}

/** The checkout's folder. */
export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** Every package of a workspace. */
export function readPackages(workspace: string = root): Package[] {
  return readdirSync(join(workspace, "packages"))
    .map((name) => join(workspace, "packages", name))
    .filter((folder) => existsSync(join(folder, "package.json")))
    .map((folder) => ({ ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")), folder }));
}

/** The README, the manual and each package's README, as paths within a workspace. */
export function pagesOf(workspace: string = root): string[] {
  const manual = readdirSync(join(workspace, "docs")).map((name) => `docs/${name}`);
  const readmes = readdirSync(join(workspace, "packages")).map((name) => `packages/${name}/README.md`);
  return ["README.md", ...manual, ...readmes].filter(
    (page) => page.endsWith(".md") && existsSync(join(workspace, page)),
  );
}

/** The text of one of {@link pagesOf}. */
export function readPage(page: string, workspace: string = root): string {
  return readFileSync(join(workspace, page), "utf8");
}

/** The packages that are released. */
export const published = readPackages().filter((item) => !item.private);

/** The released packages that can be imported. */
export const libraries = published.filter(({ exports }) => exports?.["."]);

/** A released package's name, and those of the released packages that it needs, directly or not. */
export function closureOf(name: string): string[] {
  const names = new Set([name]);
  for (const next of names) {
    const { dependencies = {} } = published.find((item) => item.name === next) ?? {};
    for (const item of published) if (item.name in dependencies) names.add(item.name);
  }
  return [...names];
}

/** What a user can import from a package. */
export function entriesOf({ name, exports = {} }: Package): string[] {
  return Object.keys(exports)
    .filter((path) => !path.endsWith(".json"))
    .map((path) => name + path.slice(1));
}
