import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KernletError, quote } from "@kernlet/tensor-types";
import type { NativeOptions } from "../options.ts";
import { unavailable } from "../unavailable.ts";
import { Cache, digestOf } from "./cache.ts";
import { compilerFailure, type Job } from "./commands.ts";
import { type Compiler, findCompiler } from "./compiler.ts";

/** What a shared library is built from. */
export interface Library {
  /** Text that is equal for two libraries only if they do the same. */
  readonly content: string;
  readonly flags: readonly string[];
  /** Its C, in at most so many files. */
  files(most: number): string[];
}

const COMPILING = ["-std=gnu11", "-O2", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-w", "-pipe"];
/** Node's own functions are found when the addon is loaded. */
const LINKING = [
  "-shared",
  "-pthread",
  "-lm",
  ...(process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : []),
];

const HOW_TO_INSTALL =
  process.platform === "darwin" ? "xcode-select --install" : "apt-get install gcc libc6-dev, or your system's like";

/** Builds libraries, and keeps them in a cache. */
export class Builder {
  private readonly options: NativeOptions;
  private readonly cache: Cache;
  private readonly compiler: Compiler | undefined;
  /** Whether any compiler's code will do, since none can be added. */
  private takesAny = false;

  constructor(options: NativeOptions) {
    this.options = options;
    this.cache = new Cache(options.cache);
    this.compiler = findCompiler(options.compiler);
  }

  /** The name under which a library is cached, whatever its compiler. */
  keyOf({ content, flags }: Library): string {
    const given = this.options.flags ?? [];
    return digestOf(process.platform, process.arch, JSON.stringify([COMPILING, LINKING, flags, given]), content);
  }

  /** The path of a library that has been built already. */
  find(key: string): string | undefined {
    const own = this.cache.find(key, this.compiler && digestOf(this.compiler.identity));
    return own ?? (this.takesAny ? this.cache.find(key) : undefined);
  }

  /** Builds a library with up to so many processes, and gives its path. */
  *build(library: Library, processes: number): Job<string> {
    const { compiler, cache, options } = this;
    const key = this.keyOf(library);
    // Another model or process may have built it by now.
    const found = this.find(key);
    if (found) return found;
    if (!compiler) throw this.lackingCompiler();
    const flags = [...library.flags, ...(options.flags ?? [])];
    let cwd: string | undefined;
    try {
      cwd = cache.newWorkshop();
      const texts = library.files(processes);
      for (const [i, text] of texts.entries()) writeFileSync(join(cwd, `${i}.c`), text);
      const batch = { program: compiler.path, cwd };
      yield { ...batch, commands: texts.map((_, i) => [...COMPILING, ...flags, "-c", `${i}.c`]) };
      yield { ...batch, commands: [[...texts.map((_, i) => `${i}.o`), ...LINKING, ...flags, "-o", "built.so"]] };
      const built = join(cwd, "built.so");
      if (!existsSync(built)) throw compilerFailure(compiler.path, undefined, "no output");
      return cache.add(key, digestOf(compiler.identity), built);
    } catch (error) {
      if (error instanceof KernletError || !(error instanceof Error && "syscall" in error)) throw error;
      // A cache that was filled elsewhere may be read-only, on a machine that happens to have another compiler.
      this.takesAny = true;
      const foreign = this.find(key);
      if (foreign) return foreign;
      const remedy = "give another with native.cache or KERNLET_CACHE";
      throw unavailable(
        `cannot write to the cache ${quote(cache.folder)} (${"code" in error && error.code}): ${remedy}`,
        error,
      );
    } finally {
      if (cwd) rmSync(cwd, { recursive: true, force: true });
    }
  }

  private lackingCompiler(): KernletError {
    const { compiler: name } = this.options;
    const lack = name === undefined ? "there is no cc, gcc or clang on PATH" : `there is no compiler ${quote(name)}`;
    const remedy = `Install a C compiler (${HOW_TO_INSTALL}), or bring a cache that was filled by running this model`;
    return unavailable(`${lack}, and the cache ${quote(this.cache.folder)} lacks the code. ${remedy}`);
  }
}
