// Each library is one file, `KEY/COMPILER-DIGEST.so`. It gets that name only when it is whole, and the name says what
// its bytes must be. So processes need no lock, and damage shows before any code is loaded.
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { unavailable } from "../unavailable.ts";

const ENTRY = /^(\w+)-(\w+)\.so$/;
const WORKSHOP = "kernlet-building-";
const WORKSHOP_NAME = /^kernlet-building-\w{6}$/;
/** Whatever the umask, nobody else may write what this user runs. */
const FOR_THIS_USER = { recursive: true, mode: 0o755 } as const;
/** A build's folder that is this old was left by a process or a worker that ended in the middle. */
const ABANDONED_MILLISECONDS = 3_600_000;

/** 128 bits of SHA-256, in hexadecimal. */
export function digestOf(...parts: readonly (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest("hex").slice(0, 32);
}

function usersFolder(): string {
  const { XDG_CACHE_HOME: given = "" } = process.env;
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  if (isAbsolute(given)) return join(given, "kernlet");
  const home = orNothing(homedir) ?? "";
  if (isAbsolute(home)) return join(home, usual, "kernlet");
  throw unavailable("this user has no home folder for the cache: give one with native.cache or KERNLET_CACHE");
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
   * The path of a sound library for a key. A damaged one stays, since another process may be replacing it.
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
    }
    return undefined;
  }

  /** Makes a folder to build in, which the caller removes. */
  newWorkshop(): string {
    mkdirSync(this.folder, FOR_THIS_USER);
    for (const name of readdirSync(this.folder).filter((name) => WORKSHOP_NAME.test(name))) {
      const path = join(this.folder, name);
      orNothing(
        () => Date.now() - statSync(path).mtimeMs > ABANDONED_MILLISECONDS && rmSync(path, { recursive: true }),
      );
    }
    return mkdtempSync(join(this.folder, WORKSHOP));
  }

  /** Moves a library in from a workshop, and gives its new path. */
  add(key: string, compiler: string, built: string): string {
    const path = join(this.folder, key, `${compiler}-${digestOf(key, readFileSync(built))}.so`);
    mkdirSync(join(this.folder, key), FOR_THIS_USER);
    chmodSync(built, FOR_THIS_USER.mode);
    renameSync(built, path);
    return path;
  }
}
