import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** A C compiler that has been found. */
export interface Compiler {
  readonly path: string;
  /** Changes when it is replaced. Asking it for its version would take longer than a cached load does. */
  readonly identity: string;
}

const USUAL_NAMES = ["cc", "gcc", "clang"];

function compilerAt(path: string): Compiler | undefined {
  try {
    accessSync(path, constants.X_OK);
    const file = statSync(path);
    // Container images keep times in whole seconds.
    const identity = `${realpathSync(path)} ${file.size} ${Math.floor(file.mtimeMs / 1000)}`;
    return file.isFile() ? { path, identity } : undefined;
  } catch {
    return undefined;
  }
}

/** Finds a compiler by its path, or by its name on `PATH`. */
export function findCompiler(name?: string): Compiler | undefined {
  const folders = name?.includes("/") ? ["."] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  for (const own of name === undefined ? USUAL_NAMES : [name]) {
    for (const folder of folders) {
      const found = compilerAt(resolve(folder, own));
      if (found) return found;
    }
  }
  return undefined;
}
