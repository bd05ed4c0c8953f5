import { KernletError } from "@kernlet/tensor-types";

/** How native code is built, and where it is kept. Each setting has an environment variable to stand in for it. */
export interface NativeOptions {
  /** The folder for built code: `KERNLET_CACHE`, or else `kernlet` in the user's cache folder. */
  readonly cache?: string;
  /** The C compiler's name or path: `KERNLET_CC`, or else the first of `cc`, `gcc` and `clang` on `PATH`. */
  readonly compiler?: string;
  /** More arguments for the compiler: `KERNLET_CFLAGS`, split at spaces. */
  readonly flags?: readonly string[];
  /** The instruction set to build for: `KERNLET_CPU`, or else the best that this CPU has. */
  readonly cpu?: string;
}

function isText(value: unknown): boolean {
  return typeof value === "string" && value !== "" && !value.includes("\0");
}

/** Checks the options, and fills them in from the environment. */
export function withEnvironment(given: NativeOptions): NativeOptions {
  if (typeof given !== "object" || !given) throw new KernletError("InvalidArgument", "native must be an object");
  const { env } = process;
  const {
    cache = env.KERNLET_CACHE || undefined,
    compiler = env.KERNLET_CC || undefined,
    flags = env.KERNLET_CFLAGS?.match(/\S+/g) ?? [],
    cpu = env.KERNLET_CPU || undefined,
  } = given;
  for (const [name, value] of Object.entries({ cache, compiler, cpu })) {
    if (value === undefined || isText(value)) continue;
    throw new KernletError("InvalidArgument", `native.${name} must be a string that is not empty`);
  }
  if (Array.isArray(flags) && flags.every(isText)) return { cache, compiler, flags, cpu };
  throw new KernletError("InvalidArgument", "native.flags must be a list of strings");
}
