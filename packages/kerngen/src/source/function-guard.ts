import { KernletError } from "@kernlet/tensor-types";
import { patternKey } from "./pattern-key.ts";
import type { SourceBuilder } from "./source-builder.ts";

/**
 * Writes a helper function once for each pattern, however often it is asked for.
 * A pattern is plain data (primitives, arrays, typed arrays and plain objects), compared by value.
 */
export class FunctionGuard<Pattern = unknown> {
  readonly #source: SourceBuilder;
  readonly #names = new Map<string, string>();

  constructor(source: SourceBuilder) {
    this.#source = source;
  }

  /**
   * The name of the function for `pattern`. If there is none yet, `generate` runs, and it is the one declared last.
   * If `generate` throws, the pattern stays unknown and what was written stays written.
   * @throws `NoFunction` if `generate` declares none; `InvalidArgument` if the pattern is not plain data.
   */
  once(pattern: Pattern, generate: (source: SourceBuilder, pattern: Pattern) => void): string {
    const key = patternKey(pattern);
    const known = this.#names.get(key);
    if (known !== undefined) return known;
    const source = this.#source;
    const declaredBefore = source.declarationCount;
    generate(source, pattern);
    const name = source.lastFunctionName;
    if (name === undefined || source.declarationCount === declaredBefore) {
      throw new KernletError("NoFunction", "the guard's generator declared no function");
    }
    this.#names.set(key, name);
    return name;
  }

  /** Forgets every pattern. Resetting the builder does not. */
  clear(): void {
    this.#names.clear();
  }
}
