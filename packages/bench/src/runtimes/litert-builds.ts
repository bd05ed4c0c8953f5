/** The names of LiteRT.js's CPU builds, and of their `.js` and `.wasm` files. */
export const BUILD_FILES = {
  compat: "litert_wasm_compat_internal",
  relaxed: "litert_wasm_internal",
  threaded: "litert_wasm_threaded_internal",
} as const;

/** One of LiteRT.js's wasm builds. All but `compat` need relaxed SIMD. */
export type Build = keyof typeof BUILD_FILES;

/**
 * The builds that could be the fastest on this host. With no threaded build to be had, those for one thread.
 * @param readFile Reads a file in LiteRT.js's `wasm` folder.
 */
export async function candidateBuilds(
  threads: number,
  readFile: (name: string) => Promise<BufferSource>,
): Promise<Build[]> {
  if (!WebAssembly.validate(await readFile(`${BUILD_FILES.relaxed}.wasm`))) return ["compat"];
  return threads > 1 ? ["threaded"] : ["relaxed", "compat"];
}
