import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { startLiteRt } from "./litert.ts";
import type { BuildFactory } from "./litert-bindings.ts";
import { BUILD_FILES, type Build, candidateBuilds } from "./litert-builds.ts";
import type { LiteRtApi } from "./litert-webgpu.ts";
import type { Runtime } from "./session.ts";

const require = createRequire(import.meta.url);

/** The path of a file in LiteRT.js's `wasm` folder. */
export function liteRtFile(name: string): string {
  return join(dirname(require.resolve("@litertjs/core/package.json")), "wasm", name);
}

/** Runs a build's script. It is CommonJS inside an ES module package, so Node can neither import nor require it. */
export function evaluateBuild(build: Build): BuildFactory {
  const filename = liteRtFile(`${BUILD_FILES[build]}.js`);
  const source = `${readFileSync(filename, "utf8")}\nreturn ModuleFactory;`;
  const script = compileFunction(source, ["require", "__filename", "__dirname"], { filename });
  return script(require, filename, dirname(filename));
}

/** Starts a build of LiteRT.js in this process. */
export function startLiteRtInNode(build: Build): Promise<Runtime> {
  if (build !== "threaded") return startLiteRt(build, evaluateBuild(build));
  // The build sizes its worker pool from `navigator`, which Node 20 lacks.
  globalThis.navigator ??= { hardwareConcurrency: availableParallelism() } as Navigator;
  const mainScriptUrlOrBlob = fileURLToPath(import.meta.resolve("@kernlet/bench/litert-worker"));
  return startLiteRt(build, evaluateBuild(build), { mainScriptUrlOrBlob });
}

/** Imports LiteRT.js's documented API, and lets it load a build's script as it would in a worker. */
export async function importLiteRtInNode(): Promise<[api: LiteRtApi, script: string]> {
  const [build] = await candidateBuilds(1, async (name) => readFileSync(liteRtFile(name)));
  const importScripts = (): void => {
    // The build would take this function as the sign of a worker.
    Object.assign(globalThis, { ModuleFactory: evaluateBuild(build), importScripts: undefined });
  };
  Object.assign(globalThis, { self: globalThis, importScripts });
  return [await import(import.meta.resolve("@litertjs/core")), liteRtFile(`${BUILD_FILES[build]}.js`)];
}
