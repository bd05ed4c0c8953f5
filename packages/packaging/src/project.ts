import { execFile } from "node:child_process";
import { mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { closureOf } from "./workspace.ts";

/** Runs a command as from a user's shell, without what the package manager that started us put in the environment. */
export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(p?npm_|NODE_PATH$|FORCE_COLOR$)/.test(name));
  try {
    return (await promisify(execFile)(command, args, { cwd, env: Object.fromEntries(inherited) })).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout?: string };
    throw new Error(`${message}\n${stdout}`);
  }
}

/** Runs lines of a page in a shell, as they are typed, until one fails. The project's commands are on the path. */
export function runAsTyped(project: string, lines: string): Promise<string> {
  return run(project, "bash", "-ec", `PATH="$PWD/node_modules/.bin:$PATH"\n${lines}`);
}

/** Where a package's tarball is. `scratch` is a folder outside the checkout. */
export function tarballOf(scratch: string, name: string): string {
  return join(scratch, `${name.replace("@kernlet/", "")}.tgz`);
}

/** A new project with nothing installed. */
export async function emptyProject(scratch: string, manifest: object = {}): Promise<string> {
  const project = await mkdtemp(join(scratch, "project-"));
  await writeFile(join(project, "package.json"), JSON.stringify({ private: true, type: "module", ...manifest }));
  return project;
}

/** A new project in which npm has installed one package and `more`, with tarballs standing in for the registry's Kernlet. */
export async function projectWith(scratch: string, name: string, more: object = {}): Promise<string> {
  const [own, ...others] = closureOf(name).map((item) => [item, `file:${tarballOf(scratch, item)}`]);
  const project = await emptyProject(scratch, {
    dependencies: { ...Object.fromEntries([own]), ...more },
    overrides: Object.fromEntries(others),
  });
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund");
  return project;
}
