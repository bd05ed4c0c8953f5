import { gzipSync } from "node:zlib";
import { build } from "esbuild";

/** The minified code that a browser gets for `source`, with its imports resolved from `folder`. */
export async function bundle(folder: string, source: string): Promise<string> {
  const { outputFiles } = await build({
    stdin: { contents: source, resolveDir: folder },
    // The workspace's own tsconfig.json would point imports at the sources.
    tsconfigRaw: {},
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
  });
  return outputFiles[0].text;
}

/** The gzipped size of some code, in units of 1,000 bytes. */
export function gzippedKilobytes(code: string): number {
  return gzipSync(code, { level: 9 }).length / 1000;
}
