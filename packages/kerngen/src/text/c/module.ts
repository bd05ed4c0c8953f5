import { KernletError, quote } from "@kernlet/tensor-types";
import type { Kernel } from "../../ir/nodes.ts";
import { printAlone, printFunction } from "../printer.ts";
import { identifierPart } from "../syntax.ts";
import { CDialect } from "./dialect.ts";

const HEADERS = `#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
`;

const VECTOR_HEADERS = `#if defined(__SSE2__)
#include <immintrin.h>
typedef int32_t unaligned_i32 __attribute__((aligned(1), may_alias));
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
`;

const SETTINGS = `#if defined(__GNUC__)
#define KERNLET_INLINE static inline __attribute__((always_inline, unused))
#define KERNLET_MAY_ALIAS __attribute__((may_alias))
#pragma GCC diagnostic ignored "-Wtautological-compare"
#else
#define KERNLET_INLINE static inline
#define KERNLET_MAY_ALIAS
#endif

/* A product and a sum are fused only where a kernel asks for it. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
`;

const QUIET_ABI = `/* Vectors are passed only to helpers that are always inlined, so their calling convention does not matter.
   Under the System V one, gcc prints a note about wide vectors that no pragma turns off. */
#pragma GCC diagnostic ignored "-Wpsabi"
#if defined(__x86_64__) && !defined(__clang__)
#undef KERNLET_INLINE
#define KERNLET_INLINE static inline __attribute__((always_inline, unused, ms_abi))
#endif
`;

/** Stands for a kernel's name until it is known to be new. No printed code holds it. */
const UNNAMED = "@";

function preamble({ usesVectors, typedefs }: CDialect): string {
  const types = [...typedefs.values()].sort().map((line) => `${line}\n`);
  const parts = usesVectors ? [HEADERS, VECTOR_HEADERS, SETTINGS, QUIET_ABI] : [HEADERS, SETTINGS];
  return `${[...parts, types.join("")].join("\n")}\n`;
}

/** Options of a {@link CModuleBuilder}. */
export interface CModuleOptions {
  /** What each kernel's name starts with: a letter, then letters, digits and underscores. Default: `"kernel"`. */
  readonly prefix?: string;
  /** Whether the kernels are `static`, for a file that goes on to call them all. Default: `false`. */
  readonly static?: boolean;
}

/** Gathers kernels into one C file, which defines each helper once. They are called as {@link printC} describes. */
export class CModuleBuilder {
  private readonly prefix: string;
  private readonly dialect: CDialect;
  private readonly functions: string[] = [];
  private readonly nameByCode = new Map<string, string>();

  /** @throws `InvalidArgument` if the prefix is not an identifier. */
  constructor({ prefix = "kernel", static: isStatic = false }: CModuleOptions = {}) {
    if (!/^[a-z]\w*$/i.test(prefix)) {
      throw new KernletError(
        "InvalidArgument",
        `a prefix must be a C identifier that starts with a letter, got ${quote(prefix)}`,
      );
    }
    this.prefix = prefix;
    this.dialect = new CDialect(isStatic);
  }

  /** Adds a kernel and returns its function's name, `PREFIX_NAME_NUMBER`. Kernels with the same code share one. */
  add(kernel: Kernel): string {
    const code = printFunction(this.dialect, kernel, UNNAMED);
    const buffers = [...new Set(code.match(/\b(in|out)_\w*/g))];
    const key = code.replace(/\b(in|out)_\w*/g, (buffer) => `$${buffers.indexOf(buffer)}`);
    let name = this.nameByCode.get(key);
    if (name === undefined) {
      name = `${this.prefix}_${identifierPart(kernel.name)}_${this.functions.length}`;
      this.nameByCode.set(key, name);
      this.functions.push(code.replace(UNNAMED, name));
    }
    return name;
  }

  /** The file's text. More C may follow it. */
  finish(): string {
    const { head, functions } = this.parts();
    return head + functions.join("\n");
  }

  /** The same text in parts, to be compiled side by side: what each file starts with, and each kernel's function. */
  parts(): { readonly head: string; readonly functions: readonly string[] } {
    return { head: preamble(this.dialect) + this.dialect.definitions.text, functions: [...this.functions] };
  }
}

/**
 * Prints a kernel as a C11 file with one function, `run_NAME`. That takes a pointer for each parameter; then, if
 * `scratchBytes` is not 0, a pointer to that many bytes, aligned to 8; then the first task and the one to stop before.
 */
export function printC(kernel: Kernel): string {
  const dialect = new CDialect(false);
  const code = printAlone(dialect, kernel);
  return preamble(dialect) + code;
}
