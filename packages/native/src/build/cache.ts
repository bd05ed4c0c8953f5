// Each library is one file, `KEY/COMPILER-DIGEST.so`. It gets that name only when it is whole, and the name says what
// its bytes must be. So processes need no lock, and damage shows before any code is loaded.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

const ENTRY = /^(\w+)-(\w+)\.so$/;

/** 128 bits of SHA-256, in hexadecimal. */
export function digestOf(...parts: readonly (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest("hex").slice(0, 32);
}

function usersFolder(): string {
  const { XDG_CACHE_HOME: given = "" } = process.env;
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  return join(isAbsolute(given) ? given : join(homedir(), usual), "kernlet");
}

function orNothing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A folder of built libraries. */
export class Cache {
  readonly folder: string;

  constructor(folder: string = usersFolder()) {
    this.folder = resolve(folder);
  }

  /**
   * The path of a sound library for a key. Damaged ones are removed.
   * @param compiler Without it, any compiler's will do.
   */
  find(key: string, compiler?: string): string | undefined {
    const folder = join(this.folder, key);
    for (const name of orNothing(() => readdirSync(folder)) ?? []) {
      const [, builder, digest] = ENTRY.exec(name) ?? [];
      if (!builder || (compiler !== undefined && builder !== compiler)) continue;
      const path = join(folder, name);
      const bytes = orNothing(() => readFileSync(path));
      if (bytes && digestOf(key, bytes) === digest) return path;
      if (bytes) orNothing(() => rmSync(path));
    }
    return undefined;
  }

  /** Makes a key's folder, which only this user can write to, and gives its path. */
  folderFor(key: string): string {
    const folder = join(this.folder, key);
    mkdirSync(folder, { recursive: true, mode: 0o755 });
    return folder;
  }

  /** Moves a library in from within its key's folder, and gives its new path. */
  add(key: string, compiler: string, built: string): string {
    const path = join(this.folder, key, `${compiler}-${digestOf(key, readFileSync(built))}.so`);
    renameSync(built, path);
    return path;
  }
}
